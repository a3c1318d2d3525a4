from multidispatch.dispatch.waiting import WAKE_AT_ONCE, Shape, WaitingRoom
from tests.placement.builders import demand

SMALL, LARGE = (Shape("fleet", demand(cpus), None) for cpus in (1, 8))


def room_with(count):
    room = WaitingRoom()
    for job in range(1, count + 1):
        room.enter(job, SMALL, frozenset())
    return room


def test_room_wakes_the_oldest_few_that_have_not_tried_the_cluster():
    room = room_with(1000)
    room.enter(1, SMALL, frozenset("a"))
    assert room.next_for(SMALL, "a") == list(range(2, 2 + WAKE_AT_ONCE))
    assert room.next_for(SMALL, "b")[0] == 1


def test_the_next_in_line_takes_over_when_the_first_leaves():
    room = room_with(3)
    assert [room.is_first(job, SMALL) for job in (1, 2, 99)] == [True, False, False]
    assert [room.leave(job) for job in (2, 1, 3, 3)] == [None, 3, None, None]
    assert list(room.shapes()) == []


def test_the_next_in_line_takes_over_when_the_first_changes_shape():
    room = room_with(2)
    assert room.enter(1, LARGE, frozenset()) == 2
    assert room.is_first(2, SMALL)
