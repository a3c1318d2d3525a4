"""A result reaches the manager, whatever crosses it."""

import pytest

from e2e.harness.waiting import consistently, eventually
from multidispatch.api.objects import true_conditions

pytestmark = pytest.mark.sandbox


async def complete_on(job, worker):
    await job.end(worker)

    async def complete():
        return "Complete" in true_conditions(await job.on(worker))

    await eventually(complete)


async def test_a_ttl_and_an_eviction_while_we_are_down_lose_no_result(world):
    [worker] = await world.set_up(4)
    short_lived = await world.submit("ttl", ttlSecondsAfterFinished=0)
    evicted = await world.submit("evicted")
    for job in (short_lived, evicted):
        await job.wait_running()
    # The manager's own TTL controller would take the Job away before we could look at it.
    await short_lived.edit({"spec": {"ttlSecondsAfterFinished": 600}})

    world.controller.kill()
    await evicted.set_active(False)
    await eventually(evicted.is_suspended)
    for job in (short_lived, evicted):
        await complete_on(job, worker)
    await consistently(lambda: short_lived.on(worker), 1)
    await world.fleet.restart_controller()

    for job in (short_lived, evicted):
        assert await job.wait_finished() == "Succeeded"
        assert job.runs() == [worker.name]


async def test_a_result_that_arrives_just_before_our_delete_survives_it(world):
    [worker] = await world.set_up(4, proxied=True)
    job = await world.submit()
    await job.wait_running()
    answers = []

    async def finish_first(request, forward):
        if request.method != "DELETE" or answers:
            return await forward()
        await complete_on(job, worker)
        response = await forward()
        answers.append(response.status)
        return response

    world.proxies[worker.name].fault = finish_first
    await job.set_active(False)

    assert await job.wait_finished() == "Succeeded"
    assert (await eventually(lambda: answers), job.runs()) == ([409], [worker.name])
