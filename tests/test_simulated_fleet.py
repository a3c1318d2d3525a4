"""Request counts on a fleet too large for the sandbox. The controller is a real process."""

from e2e.harness.waiting import eventually
from hack.bench.simulation.fleet import SimulatedFleet

WORKERS, JOBS = 30, 20


async def test_a_job_costs_the_same_three_worker_requests_as_on_real_clusters():
    async with SimulatedFleet(WORKERS, latency=0, worker_cpus=10 * WORKERS, manager_cpus=JOBS) as fleet:
        await fleet.start_controller()
        statuses = fleet.manager.cluster.collections["workerstatuses"].objects
        await eventually(lambda: len(statuses) == WORKERS, "every worker to connect")
        fleet.take_requests()

        for _ in range(JOBS):
            fleet.manager.submit(fleet.new_job("1s"))
        await eventually(lambda: fleet.manager.finished == JOBS, "the jobs to finish")
        clusters = [one.cluster for one in (fleet.manager, *fleet.workers)]
        await eventually(lambda: not any(one.collections["workloads"].objects for one in clusters))

        _, to_workers = fleet.take_requests()
        del to_workers["GET", ""]
        assert to_workers == {("POST", "workloads"): JOBS, ("POST", "jobs"): JOBS, ("DELETE", "jobs"): JOBS}
