"""A worker that we cannot reach."""

import pytest

from e2e.harness.waiting import consistently, eventually
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import ADMISSION_CHECKS, MULTIKUEUE_CLUSTERS

pytestmark = pytest.mark.sandbox


async def running_behind_a_proxy(world, **options):
    await world.set_up(4, 4, proxied=True)
    job = await world.submit(**options)
    worker = await job.wait_running()
    return job, worker, world.proxies[worker.name]


async def lost_since(job):
    return dig(await job.record(), "run.lostSince")


async def test_a_short_break_disturbs_nothing(world):
    job, worker, proxy = await running_behind_a_proxy(world)
    record, check = await job.record(), await job.check()

    proxy.cut()
    await world.wait_cluster(worker, "ClientConnectionFailed")
    await job.end(worker)
    proxy.heal()

    assert await job.wait_finished() == "Succeeded"
    assert (job.runs(), await job.record(), await job.check()) == ([worker.name], record, check)


async def test_retry_moves_the_job_and_the_stale_copy_goes_when_the_worker_returns(world):
    await world.fleet.restart_controller(workerLostTimeout="3s")
    job, lost, proxy = await running_behind_a_proxy(world)
    world.may_overlap = True

    proxy.cut()
    winner = await job.wait_running(run=2)
    await job.end(lost, exit_code=1)
    proxy.heal()

    await world.wait_clean(lost)
    assert [attempt["reason"] for attempt in await job.attempts()] == ["WorkerLost"]
    await job.end(winner)
    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [lost.name, winner.name]
    assert world.witness.overlaps(world.namespace) == {"job"}  # The one exception, and the witness sees it.


async def test_wait_holds_the_job_through_an_eviction_and_a_restart_until_an_admin_releases_it(world):
    await world.fleet.restart_controller(workerLostTimeout="2s")
    job, lost, proxy = await running_behind_a_proxy(world, annotations={names.ON_WORKER_LOST: "Wait"})

    proxy.freeze()
    await job.wait_for_message(f"Lost {lost.name}", f"{names.RELEASE}={lost.name}")
    since = await lost_since(job)
    await job.set_active(False)
    await eventually(job.is_suspended)
    await job.set_active(True)
    proxy.cut()
    await world.fleet.restart_controller(workerLostTimeout="2s")

    async def held():
        return job.runs() == [lost.name] and await lost_since(job) == since and await job.has_quota()

    await job.wait_for_message(f"Lost {lost.name}")
    await consistently(held, 3)
    world.may_overlap = True
    await job.edit_workload({"metadata": {"annotations": {names.RELEASE: lost.name}}})
    assert await job.wait_running(run=2) is not lost
    assert names.RELEASE not in (await job.workload())["metadata"]["annotations"]


async def test_the_lost_timer_survives_a_restart_and_the_deletion_of_the_cluster(world):
    await world.fleet.restart_controller(workerLostTimeout="3s", onWorkerLost="Wait")
    job, lost, _ = await running_behind_a_proxy(world)
    world.may_overlap = True
    await world.manager.client.delete(MULTIKUEUE_CLUSTERS, lost.name)
    await eventually(lambda: lost_since(job))

    # Only a timer that started before the restart can have run for this long.
    world.controller.kill()
    record = (await job.workload())["metadata"]["annotations"][names.RECORD]
    aged = record.replace(await lost_since(job), "2020-01-01T00:00:00Z")
    await job.edit_workload({"metadata": {"annotations": {names.RECORD: aged}}})
    await world.fleet.restart_controller(workerLostTimeout="1h")

    assert await job.wait_running(run=2) is not lost
    await world.join(lost)
    await world.wait_clean(lost)


async def test_no_worker_is_blamed_while_the_manager_is_out_of_reach_too(world):
    kubeconfig = await world.proxied_manager_kubeconfig()
    controller = await world.fleet.restart_controller(workerLostTimeout="8s", kubeconfig=kubeconfig)
    job, worker, proxy = await running_behind_a_proxy(world)

    proxy.cut()
    world.proxies["manager"].cut()
    await consistently(lambda: controller.process.running, 8.5)
    world.proxies["manager"].heal()
    await eventually(lambda: lost_since(job))
    proxy.heal()

    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    assert (job.runs(), await job.attempts()) == ([worker.name], [])


async def test_a_pause_stops_new_dispatch_only(world):
    [worker] = await world.set_up(4)
    old = await world.submit("old")
    await old.wait_running()

    await world.annotate(ADMISSION_CHECKS, world.name, {names.PAUSED: "true"})
    new = await world.submit("new", run_for="0s")
    await new.wait_for_message("paused")
    await old.end(worker)

    assert await old.wait_finished() == "Succeeded"
    assert await new.copy_on(worker) is None
    await world.annotate(ADMISSION_CHECKS, world.name, {names.PAUSED: None})
    assert await new.wait_finished() == "Succeeded"
