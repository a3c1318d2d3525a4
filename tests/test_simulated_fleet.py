"""Requests, and their order, on fleets too large for the sandbox. The controller is a real process."""

import asyncio

import orjson

from e2e.harness.waiting import eventually
from hack.bench.simulation.backlog import FOR_EVER
from hack.bench.simulation.fleet import SimulatedFleet, writes_in
from hack.bench.simulation.server import Server
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.dispatch.dispatcher import WORKER_REQUESTS
from multidispatch.sandbox import queues

WORKERS, JOBS = 30, 20


def fleet_of(workers, jobs):
    return SimulatedFleet(workers, latency=0, worker_cpus=jobs * workers, manager_cpus=jobs)


def stored(kueue, plural):
    return [orjson.loads(one) for one in kueue.cluster.collections[plural].objects.values()]


def count_with(kueue, path):
    return sum(bool(dig(job, path)) for job in stored(kueue, "jobs"))


async def start(fleet):
    await fleet.start_controller()
    everyone = len(fleet.workers)
    await eventually(lambda: len(stored(fleet.manager, "workerstatuses")) == everyone, "workers to connect")


def submit(fleet, count, run_for):
    for _ in range(count):
        fleet.manager.submit(fleet.new_job(run_for))


async def test_a_job_costs_the_same_requests_as_on_real_clusters():
    async with fleet_of(WORKERS, JOBS) as fleet:
        await start(fleet)
        fleet.take_requests()

        submit(fleet, JOBS, "1s")
        await eventually(lambda: fleet.manager.finished == JOBS, "the jobs to finish")
        await eventually(lambda: not any(stored(one, "workloads") for one in (fleet.manager, *fleet.workers)))

        to_manager, to_workers = fleet.take_requests()
        del to_workers["GET", ""]
        assert to_workers == {("POST", "workloads"): JOBS, ("POST", "jobs"): JOBS, ("DELETE", "jobs"): JOBS}
        # Conflicts and the number of statuses mirrored depend on timing.
        assert 4 * JOBS <= to_manager["PATCH", "workloads"] + to_manager["PATCH", "jobs"] <= 8 * JOBS


async def test_after_a_restart_running_jobs_cost_no_write_and_no_read_of_their_own():
    async with fleet_of(3, JOBS) as fleet:
        await start(fleet)
        submit(fleet, JOBS, FOR_EVER)
        await eventually(lambda: count_with(fleet.manager, "status.ready") == JOBS, "the jobs to run")
        fleet.take_requests()

        await fleet.start_controller()
        await eventually(lambda: all(one.cluster.collections["jobs"].watches for one in fleet.workers))
        await fleet.until_quiet()
        to_manager, to_workers = fleet.take_requests()
        del to_manager["PATCH", "workerstatuses"]  # Their counts may have been behind.
        assert writes_in(to_manager + to_workers) == 0
        assert (to_manager["GET", "jobs"], to_workers["GET", "jobs"]) == (1, len(fleet.workers))
        assert (to_manager["GET", "workloads"], to_workers["GET", "workloads"]) == (1, len(fleet.workers))


async def test_a_new_job_goes_ahead_of_those_that_ended_while_no_controller_ran(monkeypatch):
    left_over, deletions, handle = 3 * WORKER_REQUESTS, asyncio.Semaphore(0), Server.handle

    async def holding_deletions(server, request):
        if request.method == "DELETE":
            await deletions.acquire()
        return await handle(server, request)

    async def waiting_for_the_worker(count):
        return f'multidispatch_queue_depth{{cluster="worker-1"}} {count}.0' in await fleet.get("/metrics")

    monkeypatch.setattr(Server, "handle", holding_deletions)
    async with fleet_of(1, left_over + 1) as fleet:
        [worker] = fleet.workers
        await start(fleet)
        submit(fleet, left_over, FOR_EVER)
        await eventually(lambda: count_with(worker, "status.ready") == left_over, "the jobs to run")
        fleet.controller.kill()
        for job in stored(worker, "jobs"):
            worker.end(job)
        await eventually(lambda: count_with(worker, "status.completionTime") == left_over)

        await fleet.start_controller()
        await eventually(lambda: waiting_for_the_worker(left_over - WORKER_REQUESTS))
        await eventually(lambda: not stored(fleet.manager, "workloads"), "their TTL to pass")
        submit(fleet, 1, FOR_EVER)
        await eventually(lambda: waiting_for_the_worker(left_over - WORKER_REQUESTS + 1))
        for _ in range(2):  # The backlog may have the first turn, if its share is due.
            deletions.release()

        await eventually(lambda: worker.admitted, "the new job's offer to be admitted")


async def test_a_worker_of_another_controller_is_left_for_that_one_to_report():
    async with fleet_of(2, 1) as fleet:
        put = fleet.manager.cluster.put
        check = queues.admission_check("theirs", "theirs", "example.com/dispatcher")
        put("multikueueconfigs", queues.multikueue_config("theirs", ["worker-1"]))
        check["status"] = {"conditions": [{"type": "Active", "message": names.SIGNATURE}]}
        put("admissionchecks", check)
        await fleet.start_controller()
        await eventually(lambda: stored(fleet.manager, "workerstatuses"))
        await fleet.until_quiet()

        assert [one["metadata"]["name"] for one in stored(fleet.manager, "workerstatuses")] == ["worker-2"]
