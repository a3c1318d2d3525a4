"""Objects on workers whose source went while we were not looking."""

import json

import pytest
from aiohttp import web

from e2e.harness.waiting import consistently, eventually
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import EVENTS, JOBS, MULTIKUEUE_CLUSTERS, WORKLOADS

pytestmark = pytest.mark.sandbox


async def delete_behind_our_back(world, *jobs):
    world.controller.kill()
    for job in jobs:
        await job.delete()

    async def gone():
        return not await world.manager.client.list_all(WORKLOADS, world.namespace)

    await eventually(gone)


async def test_orphans_go_but_not_before_the_managers_caches_have_synced(world):
    [worker] = await world.set_up(2)
    running, without_workload = await world.submit("running"), await world.submit("bare")
    for job in (running, without_workload):
        await job.wait_running()
    waiting = await world.submit("waiting", cpu=2)
    await eventually(lambda: waiting.copy_on(worker))
    bare_copy = (await without_workload.workload())["metadata"]["name"]
    await delete_behind_our_back(world, running, without_workload, waiting)
    await worker.client.delete(WORKLOADS, bare_copy, world.namespace)

    kubeconfig, proxy = await world.proxied_manager_kubeconfig(), world.proxies["manager"]

    async def hide_workloads(request, forward):
        return web.Response(status=500) if "/workloads" in request.path else await forward()

    proxy.fault = hide_workloads
    await world.fleet.restart_controller(kubeconfig=kubeconfig)
    await consistently(lambda: running.pods(worker), 2)
    proxy.heal()

    await world.wait_clean()


async def test_many_running_orphans_wait_for_the_admin_even_across_a_restart(world):
    [worker] = await world.set_up(4)
    jobs = [await world.submit(f"job-{number}") for number in range(3)]
    for job in jobs:
        await job.wait_running()
    await delete_behind_our_back(world, *jobs)

    await world.fleet.restart_controller(gcHoldThreshold=3)

    async def marked():
        return all([names.HELD in (await job.on(worker))["metadata"]["annotations"] for job in jobs])

    await eventually(marked)
    events = await eventually(
        lambda: world.manager.client.list_all(EVENTS, "default", fields="reason=OrphansHeld")
    )
    await jobs[0].end(worker)
    controller = await world.fleet.restart_controller(gcHoldThreshold=3)

    async def held():
        return await controller.metric("multidispatch_gc_held_jobs") == 3

    await eventually(held)
    assert await jobs[1].pods(worker)
    key, _, value = events[-1]["message"].split()[-1].partition("=")
    await world.annotate(MULTIKUEUE_CLUSTERS, worker.name, {key: value})
    await world.wait_clean()


async def test_another_managers_objects_with_the_same_origin_are_left_alone(world):
    [worker] = await world.set_up(4)
    source = {"manager": "another", "cluster": worker.name, "uid": "1", "kind": "Job.batch", "name": "theirs"}
    origin = {names.ORIGIN: "multikueue"}
    for name, annotations in (("theirs", {names.SOURCE: json.dumps(source)}), ("built-ins", None)):
        await worker.client.create(JOBS, world.job(name, labels=origin, annotations=annotations))
    ours = await world.submit("ours")
    await ours.wait_running()

    await delete_behind_our_back(world, ours)
    await world.fleet.restart_controller()

    async def only_theirs_are_left():
        jobs = await worker.client.list_all(JOBS, world.namespace)
        return {job["metadata"]["name"]: dig(job, "status.active") for job in jobs} == {
            "theirs": 1,
            "built-ins": 1,
        }

    await eventually(only_theirs_are_left)
    await consistently(only_theirs_are_left, 1.5)
    for name in ("theirs", "built-ins"):
        await worker.client.delete(JOBS, name, world.namespace)


async def test_a_run_that_the_manager_has_forgotten_is_taken_up_again(world):
    [worker] = await world.set_up(4)
    job = await world.submit()
    await job.wait_running()

    world.controller.kill()
    await job.edit_workload({"metadata": {"annotations": {names.RECORD: None}}})
    await world.fleet.restart_controller()

    await eventually(job.record)
    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [worker.name]


async def test_a_job_whose_workload_is_deleted_stops_and_starts_afresh(world):
    await world.set_up(4)
    job = await world.submit()
    await job.wait_running()

    await world.manager.client.delete(WORKLOADS, (await job.workload())["metadata"]["name"], world.namespace)

    await job.end(await job.wait_running(run=2))
    assert await job.wait_finished() == "Succeeded"
