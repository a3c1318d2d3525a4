"""A steady flow of short jobs through a simulated fleet."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

import psutil

from hack.bench.figures import MANAGER_WRITES, WORKER_REQUESTS
from hack.bench.simulation.fleet import SimulatedFleet, writes_in
from multidispatch.cli.memory import TRIM_INTERVAL
from multidispatch.kube.tasks import running
from multidispatch.kube.transport import KEEP_ALIVE

OUR_CPU = "Our CPU per job, ms"
IN_FLIGHT = 400
"""Each lives for about three seconds, so a fast core goes partly idle. Judge by CPU per job."""
RUN_FOR = "2s"
"""Long enough that each job is mirrored as running, and not only as finished."""
LAST_DELETIONS = 2
AT_REST = 2 * KEEP_ALIVE + TRIM_INTERVAL + 5
"""Spare connections have been closed by then, and their memory returned."""


@asynccontextmanager
async def _fleet(workers, latency, room=3, shapes=1):
    cpus = {"worker_cpus": int(room * IN_FLIGHT), "manager_cpus": IN_FLIGHT}
    async with SimulatedFleet(workers, latency=latency, shapes=shapes, **cpus) as fleet:
        await fleet.start_controller()
        await fleet.until_quiet()
        yield fleet


async def _pass_through(fleet, count):
    """Each job that ends makes way for the next."""
    tickets = iter(range(count))

    async def submit(position):
        await asyncio.sleep(4 * position / IN_FLIGHT)  # Or they would move as one wave.
        for _ in tickets:
            await fleet.run_job(RUN_FOR)

    await asyncio.gather(*map(submit, range(IN_FLIGHT)))


async def sustained(workers, latency, jobs, room=3, shapes=1):
    """`room` is the workers' quota over the manager's."""
    async with _fleet(workers, latency, room, shapes) as fleet:
        await _pass_through(fleet, IN_FLIGHT)  # Opens the connections.
        await asyncio.sleep(LAST_DELETIONS)
        fleet.take_requests()
        started, cpu = time.monotonic(), fleet.cpu_seconds()
        await _pass_through(fleet, jobs)
        seconds = time.monotonic() - started
        await asyncio.sleep(LAST_DELETIONS)
        cpu, (to_manager, to_workers) = fleet.cpu_seconds() - cpu, fleet.take_requests()
    return {
        WORKER_REQUESTS: sum(count for (_, plural), count in to_workers.items() if plural) / jobs,
        MANAGER_WRITES: writes_in(to_manager) / jobs,
        OUR_CPU: 1000 * cpu / jobs,
        "Jobs per second of our CPU": jobs / cpu,
        "Jobs per second": jobs / seconds,
    }


async def one_frozen(workers, latency, seconds=60):
    async with _fleet(workers, latency) as fleet, running(_pass_through(fleet, 10**9)):

        async def rate():
            before = fleet.manager.finished
            await asyncio.sleep(seconds)
            return (fleet.manager.finished - before) / seconds

        await asyncio.sleep(10)
        healthy = await rate()
        fleet.workers[0].cluster.thawed.clear()
        frozen = await rate()
    return {
        "Jobs per second before": healthy,
        "Jobs per second with one worker frozen": frozen,
        "Share kept, %": 100 * frozen / healthy,
    }


async def soak(workers, latency, jobs):
    """Returns what the controller holds when idle: at first, after a tenth of the jobs, and after all."""
    async with _fleet(workers, latency) as fleet:
        levels = {"At first": await _levels(fleet)}
        for count in (jobs // 10, jobs - jobs // 10):
            await _pass_through(fleet, count)
            await asyncio.sleep(AT_REST)
            levels[f"After {fleet.manager.finished:,} jobs"] = await _levels(fleet)
    return levels


async def _levels(fleet):
    tasks = re.search(r"^multidispatch_tasks (\S+)", await fleet.get("/metrics"), re.MULTILINE)
    return {
        "Memory, MB": fleet.megabytes(),
        "Tasks": float(tasks[1]),
        "Descriptors": psutil.Process(fleet.controller.pid).num_fds(),
    }
