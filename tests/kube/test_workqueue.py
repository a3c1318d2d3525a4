import asyncio

import pytest

from multidispatch.kube import workqueue
from multidispatch.kube.errors import KubeError
from multidispatch.kube.tasks import running
from multidispatch.kube.workqueue import BACKLOG_EVERY, Turn, WorkQueue
from tests.kube.mock import hang, until


def recording(then=None, **options):
    handled = []

    async def handle(key):
        handled.append(key)
        if then:
            await then()

    return WorkQueue("test", handle, **options), handled


async def test_keys_are_queued_once_and_keep_their_earliest_turn():
    queue, handled = recording()
    for turn, keys in [
        (Turn.BACKLOG, ("old", "a")),
        (Turn.NEW, ("new", "b")),
        (Turn.UNDER_WAY, ("a", "b", "a")),
        (Turn.BACKLOG, ("b", "new")),
    ]:
        for key in keys:
            queue.add(key, turn)
    async with running(queue.run()):
        await until(lambda: "old" in handled)
    assert handled == ["a", "b", "new", "old"]


@pytest.mark.parametrize("turn", [Turn.UNDER_WAY, Turn.NEW])
async def test_a_stream_of_other_work_does_not_starve_the_backlog(turn):
    queue, handled = recording()
    queue.add("old", Turn.BACKLOG)
    for key in range(5 * BACKLOG_EVERY):
        queue.add(key, turn)
    async with running(queue.run()):
        await until(lambda: "old" in handled)
    assert handled.index("old") == BACKLOG_EVERY - 1


async def test_a_timer_keeps_its_turn():
    finish = asyncio.Event()
    queue, handled = recording(finish.wait)
    async with running(queue.run()):
        queue.add("busy")
        queue.add("new", Turn.NEW)
        queue.add_after("waiting", 0, Turn.NEW)
        queue.add_after("running", 0)
        await until(lambda: handled and len(queue) == 3)
        finish.set()
        await until(lambda: len(handled) == 4)
    assert handled == ["busy", "running", "new", "waiting"]


async def test_a_key_added_while_busy_runs_once_more_afterwards():
    finish = asyncio.Event()
    queue, handled = recording(finish.wait, concurrency=2)
    async with running(queue.run()):
        queue.add("a")
        await until(lambda: handled)
        for key in "aabc":
            queue.add(key)
        await until(lambda: "b" in handled)
        assert handled == ["a", "b"]
        finish.set()
        await until(lambda: len(handled) == 4)
    assert (handled[2:], len(queue)) == (["c", "a"], 0)


@pytest.mark.parametrize("error", [KubeError("down"), KeyError("bug")])
async def test_a_failing_key_backs_off_further_until_it_succeeds(monkeypatch, error):
    counts, outcomes = [], [error, error, None, error, None]
    monkeypatch.setattr(workqueue, "backoff", lambda failures, **_: counts.append(failures) or 0)
    monkeypatch.setattr(workqueue.log, "exception", lambda *_, **__: None)

    async def fail():
        if outcome := outcomes.pop(0):
            raise outcome

    queue, handled = recording(fail)
    async with running(queue.run()):
        queue.add("a")
        await until(lambda: len(handled) == 3)
        queue.add("a")
        await until(lambda: not outcomes)
    assert counts == [1, 2, 1]


@pytest.mark.parametrize("delays", [(0, 3600), (3600, 0)])
async def test_the_earlier_of_two_timers_holds(delays):
    queue, handled = recording()
    async with running(queue.run()):
        for seconds in delays:
            queue.add_after("a", seconds)
        await until(lambda: handled)
    assert handled == ["a"]


async def test_a_failing_background_task_ends_the_block_with_its_error():
    async def fail():
        raise KubeError("down")

    with pytest.raises(KubeError, match="down"):
        async with running(fail()):
            await hang()
