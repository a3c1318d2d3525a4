import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multidispatch.api.objects import dig, each, merge_patch, one_line, put, timestamp, with_condition

KEYS = st.sampled_from("abc")
LEAVES = st.integers(0, 2) | KEYS | st.lists(KEYS, max_size=2)
OBJECTS = st.dictionaries(
    KEYS, st.recursive(LEAVES, lambda inner: st.dictionaries(KEYS, inner), max_leaves=5)
)


def merged(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    changed = {key: merged(target.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in (target | changed).items() if value is not None}


@settings(derandomize=True, deadline=None, database=None)
@given(OBJECTS, OBJECTS)
def test_a_merge_patch_turns_old_into_new_and_is_empty_only_if_they_are_equal(old, new):
    patch = merge_patch(old, new)
    assert merged(old, patch) == new
    assert bool(patch) == (old != new)
    assert merge_patch(new, new) == {}


def test_dotted_paths_create_remove_and_keep_false_values():
    raw = {"old": 1}
    for path, value in (("a.b", False), ("x.y", None), ("old", None)):
        put(raw, path, value)
    assert (raw, dig(raw, "a.b", "none"), dig(raw, "a.b.c", "none")) == ({"a": {"b": False}}, False, "none")


@pytest.mark.parametrize("roles", [{"Main": {"pod": {}}}, [{"name": "main", "pod": {}}, {"name": "no pod"}]])
def test_a_star_visits_the_entries_of_a_map_or_a_list(roles):
    assert list(each({"roles": roles}, "roles.*.pod")) == [("main", {})]


@pytest.mark.parametrize(("status", "moved_at"), [("True", 1), ("False", 2)])
def test_a_conditions_time_moves_only_with_its_status(status, moved_at):
    first = with_condition([], {"type": "Active", "status": "True"}, 1)
    [condition] = with_condition(first, {"type": "Active", "status": status, "message": "new"}, 2)
    assert (condition["lastTransitionTime"], condition["message"]) == (timestamp(moved_at), "new")


def test_foreign_text_becomes_one_short_printable_line():
    assert one_line("a\r\n\x1b[0m" + "b" * 50, 10) == "a [0mbb..."
