"""The default strategy, on real queues."""

from collections import Counter

import pytest

from e2e.harness.accounts import account, rule
from e2e.harness.audit import Audit
from e2e.harness.waiting import eventually
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import CLUSTER_QUEUES, JOBS, WORKLOADS
from multidispatch.kube.tasks import together
from multidispatch.sandbox import queues

GPU = "nvidia.com/gpu"
PREEMPTS = {"preemption": {"withinClusterQueue": "LowerPriority"}}


@pytest.mark.sandbox
async def test_a_job_costs_three_worker_requests_and_at_most_six_writes_to_the_manager(world):
    workers = await world.set_up(4, 4, 4)
    audits, manager = [Audit(worker) for worker in workers], Audit(world.manager)

    for number in range(3):
        await (await world.submit(f"job-{number}", run_for="0.3s")).wait_finished()
    await world.wait_clean()

    done = Counter(request[:2] for audit in audits for request in audit.for_jobs())
    assert done == {("create", "workloads"): 3, ("create", "jobs"): 3, ("delete", "jobs"): 3}
    writes = [one for one in manager.for_jobs() if one[1] in ("workloads", "jobs")]
    refused = [one for one in writes if one[2] >= 300]
    assert 3 * 4 <= len(writes) - len(refused) <= 3 * 6
    assert len(refused) <= 3 * 3, "a write may lose a race with Kueue's, but not again and again"


@pytest.mark.three_workers
async def test_a_burst_that_exactly_fills_unequal_workers_is_admitted_without_a_wrong_offer(world):
    workers = await world.set_up(2, 3, 5)
    await world.set_policy(bestFit={"widenAfter": "1h"})
    jobs = []

    async def submit(number):
        jobs.append(await world.submit(f"job-{number}"))

    await together(*map(submit, range(10)))

    assert Counter([await job.wait_running() for job in jobs]) == dict(zip(workers, (2, 3, 5), strict=True))
    if world.controller:
        queue = f"{world.name}-manager"
        assert (
            await world.controller.metric("multikueue_workloads_dispatched_total", cluster_queue=queue) == 10
        )


@pytest.mark.three_workers
async def test_a_gpu_job_reaches_the_only_worker_whose_gpus_suit_it(world):
    with_gpus = {"cpu": "4000m", GPU: "8"}
    _, tainted, suitable = await world.set_up(4, with_gpus, with_gpus, manager_cpu=with_gpus)
    flavor = queues.resource_flavor(f"{world.name}-{tainted.name}", {"pool": tainted.name})
    flavor["spec"]["nodeTaints"] = [{"key": "spot", "effect": "NoSchedule"}]
    await world.apply(tainted, flavor)
    await world.set_policy(bestFit={"widenAfter": "1h"})
    body = world.job()
    body["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {GPU: "2"}

    job = await world.create(body)

    assert await job.wait_running() is suitable
    assert {one["cluster"]: GPU in one["message"] for one in await job.attempts()}["worker-1"]


async def test_own_quota_beats_borrowed_and_borrowed_beats_waiting(world):
    borrower, owner = await world.set_up(0, 1, worker_spec={"cohortName": world.name})
    flavor = f"{world.name}-{borrower.name}"
    await world.apply(
        borrower, queues.cluster_queue(f"{flavor}-lender", flavor, {"cpu": 1}, cohortName=world.name)
    )
    await world.wait_active(CLUSTER_QUEUES, f"{flavor}-lender", "Ready", borrower)

    assert await (await world.submit("first")).wait_running() is owner
    assert await (await world.submit("second")).wait_running() is borrower


@pytest.mark.three_workers
async def test_stopped_queues_and_namespace_selectors_are_understood(world):
    stopped, selective, free = await world.set_up(4, 4, 4)
    await world.add_queue(stopped, 4, stopPolicy="Hold")
    await world.add_queue(selective, 4, namespaceSelector={"matchLabels": {"team": "other"}})
    await world.wait_active(CLUSTER_QUEUES, f"{world.name}-{stopped.name}", "Stopped", stopped)

    job = await world.submit()

    assert await job.wait_running() is free
    [first, second] = [attempt["message"] for attempt in await job.attempts()]
    assert "is stopped" in first
    assert "does not select the namespace" in second


@pytest.mark.parametrize(
    ("scoring", "sizes", "expected"), [("Spread", (3, 7), [1, 1, 0]), ("Pack", (7, 2), [1, 1, 0])]
)
async def test_scoring(world, scoring, sizes, expected):
    workers = await world.set_up(*sizes)
    await world.set_policy(bestFit={"scoring": scoring})

    chosen = [await (await world.submit(f"job-{number}")).wait_dispatched() for number in range(3)]

    assert [workers.index(worker) for worker in chosen] == expected


@pytest.mark.three_workers
async def test_a_job_waiting_on_a_full_fleet_follows_room_that_appears_anywhere(world):
    workers = await world.set_up(1, 1, 1)
    await world.set_policy(bestFit={"queues": 2, "widenAfter": "1h"})
    residents = {await job.wait_running(): job for job in [await world.submit(f"old-{n}") for n in range(3)]}
    job = await world.submit()
    message = await job.wait_for_message("insufficient unused quota", "not enough free quota for cpu")
    [elsewhere] = [worker for worker in workers if f"{worker.name}: not enough free" in message]

    await residents[elsewhere].end(elsewhere)

    assert await job.wait_running() is elsewhere


@pytest.mark.three_workers
async def test_an_urgent_job_evicts_on_one_worker_only(world):
    workers = await world.set_up(1, 1, 1, worker_spec=PREEMPTS)
    await world.set_policy(bestFit={"widenAfter": "2s"})
    # The first worker's own job is too important to be preempted, which no estimate can know.
    priorities = [await world.priority_class(value) for value in (2000, 1, 1)]
    for worker, label in zip(workers, priorities, strict=True):
        await worker.client.create(JOBS, world.job(f"on-{worker.name}", labels=label))
    await eventually(lambda: len(world.witness.of(world.namespace)) == 3)

    urgent = await world.submit("urgent", labels=await world.priority_class(1000))

    winner = await urgent.wait_running()
    evicted_on = [
        worker
        for worker in workers
        for workload in await worker.client.list_all(WORKLOADS, world.namespace)
        if "Preempted" in true_conditions(workload) or dig(workload, "status.schedulingStats")
    ]
    assert evicted_on == [winner]
    assert winner is not workers[0]


async def test_where_queues_cannot_be_read_the_offer_is_blind_and_widens(world):
    small, big = await world.set_up(1, 4)
    await world.set_policy(bestFit={"widenAfter": "1h"})
    for worker in (small, big):
        token = await account(world, worker, rule("kueue.x-k8s.io,batch", "workloads,jobs", "*"))
        await world.set_kubeconfig(worker, worker.kubeconfig_for(token))
        await world.wait_published(worker, message="its queues cannot be read, so offers are blind")

    assert await (await world.submit(cpu=2)).wait_running() is big


async def test_an_offer_that_is_not_admitted_soon_is_widened(world):
    stuck, other = await world.set_up(4, 4)
    check = f"{world.name}-provision"
    await world.apply(stuck, queues.admission_check(check, "none", "example.com/provision"))
    await world.activate_check(stuck, check)
    await world.add_queue(stuck, 4, checks=[check])
    await world.set_policy(bestFit={"widenAfter": "2s"})
    job = await world.submit()

    await job.wait_nominated(stuck)
    assert await job.wait_running() is other
    await world.wait_clean(stuck)
