from copy import deepcopy

from multidispatch.api.names import LAST_APPLIED
from multidispatch.api.packed import Packed


def test_packing_drops_only_the_records_of_who_wrote_what():
    metadata = {"name": "é", "managedFields": [{}], "annotations": {LAST_APPLIED: "{}", "team": "a"}}
    raw = {"metadata": metadata, "unknown": [1, None]}
    given = deepcopy(raw)
    assert Packed.of(given).unpack() == raw | {"metadata": {"name": "é", "annotations": {"team": "a"}}}
    assert given == raw
