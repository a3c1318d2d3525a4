from multidispatch.api.packed import Packed


def test_packing_drops_only_managed_fields():
    raw = {"metadata": {"name": "é", "managedFields": [{}]}, "unknown": [1, None]}
    assert Packed.of(raw).unpack() == raw | {"metadata": {"name": "é"}}
