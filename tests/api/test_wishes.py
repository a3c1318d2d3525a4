import pytest

from multidispatch.api import names
from multidispatch.api.wishes import Wishes, our_annotations, read_wishes


def read(annotations):
    return read_wishes(our_annotations({f"{names.GROUP}/{key}": text for key, text in annotations.items()}))


def test_names_and_selectors_are_read():
    wishes = read({"require-clusters": "a, b\nc,", "exclude-cluster-selector": "spot"})
    assert (wishes.require.names, wishes.prefer, wishes.problem) == (("a", "b", "c"), None, None)
    assert wishes.exclude.matches("a", {"spot": "true"})
    assert not wishes.exclude.matches("a", {})


def test_other_annotations_are_no_wishes():
    annotations = {"example.com/require-clusters": "", names.SOURCE: "{}", names.HELD: "true"}
    assert read_wishes(our_annotations(annotations)) == Wishes()


@pytest.mark.parametrize(
    ("key", "text", "advice"),
    [
        ("exclude-cluster", "a", "the nearest is multidispatch.dev/exclude-clusters"),
        ("require-clusters", " ", "remove it"),
        ("require-clusters", "a" * 5000, "4096"),
        ("require-clusters", ",", "must be cluster names"),
        ("prefer-clusters", "gpu=h100", "for labels use multidispatch.dev/prefer-cluster-selector"),
        ("require-cluster-selector", "gpu:h100", "not a selector term"),
        ("on-worker-lost", "Never", "Retry or Wait"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named_with_its_cure(key, text, advice):
    problem = read({key: text}).problem
    assert key in problem
    assert advice in problem
