import asyncio

import pytest

from e2e.harness.fleet import sandbox_fleet
from e2e.harness.world import World


def pytest_collection_modifyitems(items):
    # Tests that start a sandbox of their own go first, so that two never run at once.
    items.sort(key=lambda item: "fleet" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    item.failed = getattr(item, "failed", False) or report.failed
    return report


@pytest.fixture(scope="session")
async def fleet(tmp_path_factory):
    # Set-up and teardown run in different tasks, but a task group must end in the task that began it.
    ready, done = asyncio.Future(), asyncio.Event()

    async def keep_up():
        async with sandbox_fleet(tmp_path_factory.mktemp("sandbox")) as fleet:
            ready.set_result(fleet)
            await done.wait()

    keeper = asyncio.create_task(keep_up())
    await asyncio.wait([ready, keeper], return_when=asyncio.FIRST_COMPLETED)
    yield ready.result() if ready.done() else keeper.result()
    done.set()
    await keeper


@pytest.fixture
async def world(fleet, request):
    await fleet.reset()
    world, earlier = World(fleet), len(fleet.logs())
    try:
        yield world
        if request.node.failed:
            print(await world.describe())
        else:
            await world.verify()
    finally:
        log = fleet.logs()[earlier:]
        print(log[-6000:])
        await world.close()
    assert "crashed" not in log
    assert not any(secret in log for secret in fleet.secrets())
