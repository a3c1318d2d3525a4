"""Living with Kueue's built-in MultiKueue: beside it, by mistake together with it, and in its place."""

import pytest

from e2e.harness.waiting import eventually
from e2e.harness.world import World
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import ADMISSION_CHECKS, EVENTS, MULTIKUEUE_CLUSTERS

pytestmark = pytest.mark.sandbox


@pytest.fixture
async def built_in(world):
    """Switches the manager's MultiKueue gate, and leaves it off."""
    is_on = False

    async def switch(on):
        nonlocal is_on
        is_on = on
        await world.manager.restart_kueue(multikueue=on)

    yield switch
    if is_on:
        await switch(False)


async def test_side_by_side_each_controller_serves_its_own_queue(world, built_in):
    await world.fleet.restart_controller(controllerName="multidispatch.dev/dispatcher")
    await built_in(True)
    theirs = World(world.fleet)
    world.stack.push_async_callback(theirs.close)
    await theirs.set_up(4, 4)
    await world.set_up(4, 4, check="multidispatch.dev/dispatcher")

    our_job, their_job = await world.submit(), await theirs.submit()

    our_worker, their_worker = await our_job.wait_running(), await their_job.wait_running()
    assert (await our_job.on(our_worker))["metadata"]["labels"][names.ORIGIN] == "multidispatch"
    assert (await their_job.on(their_worker))["metadata"]["labels"][names.ORIGIN] == "multikueue"
    assert await their_job.record() == {}
    for job, worker in ((our_job, our_worker), (their_job, their_worker)):
        await job.end(worker)
        assert await job.wait_finished() == "Succeeded"
        assert len(job.runs()) == 1
    await theirs.wait_clean()
    cluster = await world.manager.client.get(MULTIKUEUE_CLUSTERS, "worker-1")
    assert "multidispatch" not in {entry["manager"] for entry in cluster["metadata"]["managedFields"]}


async def test_switching_to_the_built_in_controller_and_back_restarts_no_job(world, built_in):
    await world.set_up(4, 4)
    ours = await world.submit("ours")
    our_worker = await ours.wait_running()

    # With both on, we say so and stand aside.
    await built_in(True)
    fields = f"involvedObject.name={world.name},reason=MultiKueueIsOn"
    events = await eventually(lambda: world.manager.client.list_all(EVENTS, "default", fields=fields))
    assert "featureGates.MultiKueue" in events[0]["message"]
    theirs = await world.submit("theirs", ttlSecondsAfterFinished=300)
    their_worker = await theirs.wait_running()
    assert await theirs.record() == {}
    assert names.SOURCE not in (await theirs.on(their_worker))["metadata"]["annotations"]
    world.controller.kill()
    await ours.end(our_worker)
    assert await ours.wait_finished() == "Succeeded"

    await built_in(False)
    await world.fleet.restart_controller()
    await world.wait_active(ADMISSION_CHECKS, world.name, "Active", containing="multidispatch")

    async def adopted():
        remote = await theirs.on(their_worker)
        return names.SOURCE in remote["metadata"]["annotations"] and not dig(
            remote, "spec.ttlSecondsAfterFinished"
        )

    await eventually(adopted)
    await theirs.end(their_worker)
    assert await theirs.wait_finished() == "Succeeded"
    assert (ours.runs(), theirs.runs()) == ([our_worker.name], [their_worker.name])
