import asyncio

import pytest

from e2e.harness.fleet import sandbox_fleet
from e2e.harness.given import given_fleet
from e2e.harness.world import World


def pytest_addoption(parser):
    option = parser.getgroup("given clusters, in place of a sandbox").addoption
    option("--manager", metavar="FILE", help="An admin's kubeconfig. The controller must be running there.")
    option(
        "--worker",
        action="append",
        default=[],
        metavar="FILE[,SERVER]",
        help="An admin's kubeconfig, and the address that the controller uses if it differs. Repeat it.",
    )
    option(
        "--controller-account",
        default="multidispatch-system/multidispatch",
        metavar="NAMESPACE/NAME",
        help="The controller's service account.",
    )


def pytest_collection_modifyitems(config, items):
    manager, workers = config.getoption("--manager"), config.getoption("--worker")
    if manager or workers:
        if not manager or len(workers) < 2:
            raise pytest.UsageError("give --manager=FILE together with at least two of --worker=FILE")
        unfit = {"sandbox", "three_workers"} if len(workers) < 3 else {"sandbox"}
        deselected = [item for item in items if any(map(item.get_closest_marker, unfit))]
        config.hook.pytest_deselected(items=deselected)
        items[:] = [item for item in items if item not in deselected]
    # Tests that start a sandbox of their own go first, so that two never run at once.
    # Those that add the job frameworks go last, because a dozen more kinds slow every restart down.
    items.sort(key=lambda item: ("fleet" in item.fixturenames, "frameworks" in item.fixturenames))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    item.failed = getattr(item, "failed", False) or report.failed
    return report


@pytest.fixture(scope="session")
async def fleet(tmp_path_factory, pytestconfig):
    given = [pytestconfig.getoption(name) for name in ("--manager", "--worker", "--controller-account")]
    back_end = given_fleet(*given) if given[0] else sandbox_fleet(tmp_path_factory.mktemp("sandbox"))
    # Set-up and teardown run in different tasks, but a task group must end in the task that began it.
    ready, done = asyncio.Future(), asyncio.Event()

    async def keep_up():
        async with back_end as fleet:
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
