"""Kueue's own strategies."""

import pytest

from e2e.harness.waiting import eventually
from e2e.placement.test_best_fit import PREEMPTS
from multidispatch.api.objects import dig
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.kube.tasks import together


@pytest.mark.three_workers
async def test_all_at_once_offers_to_every_cluster_and_withdraws_from_the_losers(world):
    workers = await world.set_up(1, 1, 1)
    await world.set_policy(strategy="AllAtOnce")
    job = await world.submit(cpu=2)

    await job.wait_nominated(*workers)
    await world.add_queue(workers[1], 2)

    assert await job.wait_running() is workers[1]
    await world.wait_clean(workers[0], workers[2])


@pytest.mark.three_workers
async def test_incremental_adds_a_step_of_clusters_at_each_interval(world):
    workers = await world.set_up(1, 1, 2)
    await world.set_policy(strategy="Incremental", incremental={"step": 2, "interval": "1h"})
    job = await world.submit(cpu=2)

    await job.wait_nominated(*workers[:2])
    await world.set_policy(strategy="Incremental", incremental={"step": 2, "interval": "2s"})

    assert await job.wait_running() is workers[2]


async def test_external_nominations_are_followed_and_cleared_whoever_wrote_them(world):
    first, second = await world.set_up(1, 4)
    await world.set_policy(strategy="External")
    job = await world.submit(cpu=2)
    await job.wait_for_message("not offered yet")
    name = (await job.workload())["metadata"]["name"]

    async def nominate(worker):
        await eventually(job.has_quota)
        status = {"status": {"nominatedClusterNames": [worker.name]}}
        await world.manager.client.patch(WORKLOADS, name, world.namespace, status, subresource="status")

    async def not_nominated():
        return not dig(await job.workload(), "status.nominatedClusterNames")

    await nominate(first)
    await job.wait_nominated(first)
    await job.set_active(False)
    await eventually(not_nominated)
    await job.wait_without_quota()
    await job.set_active(True)
    await nominate(second)
    assert await job.wait_running() is second
    assert await not_nominated()


@pytest.mark.sandbox
async def test_orchestrated_preemption_opens_one_gate_at_a_time(world):
    workers = world.workers[:2]
    await together(*(one.restart_kueue(True, {"MultiKueueOrchestratedPreemption": True}) for one in workers))
    await world.set_up(1, 1, worker_spec=PREEMPTS)
    await world.set_policy(strategy="AllAtOnce", orchestratedPreemption={"interval": "1h"})
    slow_to_stop = {"sandbox.multidispatch.dev/stop-after": "2s"}
    for worker in workers:
        await worker.client.create(JOBS, world.job(f"on-{worker.name}", pod=slow_to_stop))
    await eventually(lambda: len(world.witness.of(world.namespace)) == 2)

    urgent = await world.submit("urgent", labels=await world.priority_class(1000))

    winner = await urgent.wait_running()
    [spared] = [worker for worker in workers if worker is not winner]
    assert dig(await urgent.copy_on(winner), "status.preemptionGates")[0]["position"] == "Open"
    resident = await spared.client.get(JOBS, f"on-{spared.name}", world.namespace)
    assert not resident["spec"]["suspend"]
    assert len(world.witness.of(world.namespace, f"on-{spared.name}")) == 1
