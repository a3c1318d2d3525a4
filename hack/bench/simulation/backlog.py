"""A simulated fleet that is full, with a long queue: at rest, through a restart, and through a relist."""

import asyncio
import itertools
import time
from functools import partial

from e2e.harness.waiting import eventually
from hack.bench.simulation.fleet import SimulatedFleet, writes_in
from multidispatch.kube.tasks import running

IDLE_SECONDS = 30
FOR_EVER = "100h"


async def backlog(workers, latency, running_jobs, queued, *, with_quota):
    """The queued jobs wait for quota on the manager, or `with_quota` in the queues of workers."""
    manager_cpus = running_jobs + queued * with_quota
    fleet = SimulatedFleet(workers, latency=latency, worker_cpus=running_jobs, manager_cpus=manager_cpus)
    async with fleet:
        await fleet.start_controller()
        await fleet.until_quiet()
        measures, peaks = {"Memory with no jobs, MB": fleet.megabytes()}, []
        measures |= await _fill(fleet, running_jobs, queued)
        measures["Memory with the jobs, MB"] = fleet.megabytes()
        for measure in (_at_rest, _one_more_cpu, _restart, _restart_under_use, _relist):
            measures |= await measure(fleet)
            peaks.append(fleet.peak_megabytes())
    return measures | {"Peak memory in all of this, MB": max(peaks)}


async def _fill(fleet, running_jobs, queued):
    before = fleet.cpu_seconds()
    for count in (running_jobs, queued):
        for number in range(count):
            fleet.manager.submit(fleet.new_job(FOR_EVER))
            if number % 100 == 0:
                await asyncio.sleep(0.02)
        await fleet.until_quiet()
    assert _running(fleet) == running_jobs, f"only {_running(fleet)} jobs run"
    return {"CPU to take them all in, s": fleet.cpu_seconds() - before}


async def _at_rest(fleet):
    await asyncio.sleep(10)  # The last figures are still to be published.
    fleet.take_requests()
    before = fleet.cpu_seconds()
    await asyncio.sleep(IDLE_SECONDS)
    to_manager, to_workers = fleet.take_requests()
    probes, _ = to_workers.pop(("GET", ""), 0), to_manager.pop(("GET", ""), 0)
    return {
        "At rest: probes per worker in 10 s": probes / len(fleet.workers) * 10 / IDLE_SECONDS,
        f"At rest: other requests in {IDLE_SECONDS} s": (to_manager + to_workers).total(),
        "At rest: CPU, % of a core": 100 * (fleet.cpu_seconds() - before) / IDLE_SECONDS,
    }


async def _one_more_cpu(fleet):
    before, count = fleet.cpu_seconds(), _running(fleet)
    _grow(fleet)
    await eventually(lambda: _running(fleet) > count, "one more job to start")
    await asyncio.sleep(2)
    return {"Room for one more job: CPU in the next 2 s, ms": 1000 * (fleet.cpu_seconds() - before)}


async def _restart(fleet):
    await fleet.until_quiet()
    await asyncio.sleep(10)
    fleet.take_requests()
    await fleet.start_controller()
    await fleet.until_quiet()
    return {
        "Restart: writes": sum(map(writes_in, fleet.take_requests())),
        "Restart: CPU, s": fleet.cpu_seconds(),
    }


async def _restart_under_use(fleet):
    started, count, waits = time.monotonic(), _running(fleet), []
    await fleet.start_controller()
    async with running(_keep_asking(fleet, waits)):
        watches = [one.cluster.collections["jobs"].watches for one in fleet.workers]
        await eventually(lambda: all(watches), "the workers to be watched", timeout=600)
        _grow(fleet)
        await eventually(lambda: _running(fleet) > count, "one more job to start", timeout=600)
        seconds = time.monotonic() - started
        await fleet.until_quiet()
    return {
        "Restart: until the next job starts, s": seconds,
        "Restart: slowest probe or webhook, s": max(waits),
    }


async def _relist(fleet):
    waits = []
    async with running(_keep_asking(fleet, waits)):
        for kueue in (fleet.manager, *fleet.workers):
            kueue.cluster.expire_watches()
        await fleet.until_quiet()
    return {"Every watch expires at once: slowest probe or webhook, s": max(waits)}


async def _keep_asking(fleet, waits):
    questions = (partial(fleet.get, "/readyz"), partial(fleet.call_webhook, fleet.new_job(FOR_EVER)))
    for question in itertools.cycle(questions):
        asked = time.monotonic()
        await question()
        waits.append(time.monotonic() - asked)
        await asyncio.sleep(0.05)


def _grow(fleet):
    for kueue in (fleet.workers[-1], fleet.manager):
        kueue.resize(kueue.cpus + 1)


def _running(fleet):
    return sum(len(worker.cluster.collections["jobs"].objects) for worker in fleet.workers)
