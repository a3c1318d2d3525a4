import pytest
from hypothesis import given
from hypothesis import strategies as st

from multidispatch.placement.cohorts import QuotaTree
from tests.placement.builders import CPU, cohort, queue, worker
from tests.properties import examples


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([queue(4, 1), queue(9, name="stranger")], 3),
        ([queue(4, 1, parent="c"), queue(6, 2, name="b", parent="c")], 7),
        ([queue(4, 1, parent="c", borrow=1), queue(6, name="b", parent="c")], 4),
        ([queue(4, parent="c"), queue(6, name="b", parent="c", lend=2)], 6),
        ([queue(4, parent="c"), queue(6, 5, name="b", parent="c", lend=2)], 5),
        ([queue(4, parent="c"), queue(0, 3, name="b", parent="c")], 1),
        ([queue(1, parent="c"), cohort("c", 2, "root"), queue(4, name="b", parent="root")], 7),
        ([queue(1, parent="c"), cohort("c", 2, "root", borrow=1), cohort("root", 9)], 4),
        ([queue(1, parent="c"), cohort("c", 2, "d"), cohort("d", 2, "c")], 0),
    ],
    ids=[
        "alone",
        "borrows",
        "borrow limit",
        "lend limit",
        "lender uses",
        "lent out",
        "tree",
        "tree limit",
        "cycle",
    ],
)
def test_what_a_queue_can_take(objects, expected):
    cached = worker(*objects)
    tree = QuotaTree(cached.cluster, cached.cohorts, lambda one, slot: one.reserved[slot])
    assert tree.available(objects[0], CPU) == expected * 1000


LIMIT = st.none() | st.integers(0, 8)
NODE = st.tuples(st.integers(0, 8), st.sampled_from(["left", "right", "root"]), LIMIT, LIMIT)


@examples(60)
@given(st.lists(NODE, min_size=2, max_size=5), NODE, NODE)
def test_queues_that_take_all_they_can_break_no_limit(nodes, left, right):
    queues = [
        queue(quota, name=str(index), parent=parent, borrow=borrow, lend=lend)
        for index, (quota, parent, borrow, lend) in enumerate(nodes)
    ]
    cohorts = [
        cohort(name, quota, "root", borrow=borrow, lend=lend)
        for name, (quota, _, borrow, lend) in (("left", left), ("right", right))
    ]
    used = {}
    tree = QuotaTree(queues, cohorts, lambda one, _: used.get(one.name, 0))
    for one, (quota, _, borrow, lend) in zip(queues, nodes, strict=True):
        used[one.name] = taken = tree.available(one, CPU)
        assert taken >= (0 if lend is None else max(quota - lend, 0) * 1000)
        assert borrow is None or taken <= (quota + borrow) * 1000
    assert all(tree.available(one, CPU) == 0 for one in queues)
    assert sum(used.values()) <= sum(quota for quota, *_ in (*nodes, left, right)) * 1000
