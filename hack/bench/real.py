"""The same Jobs through multidispatch and through Kueue's built-in MultiKueue, on one sandbox."""

import asyncio
import tempfile
import time
from pathlib import Path

from e2e.harness.audit import Audit
from e2e.harness.controller import SETTINGS
from e2e.harness.fleet import register_webhooks, sandbox_fleet
from e2e.harness.waiting import eventually
from e2e.harness.world import World
from hack.bench.figures import MANAGER_WRITES, WORKER_REQUESTS, cpu_seconds, print_runs
from hack.bench.timeline import MIRRORED, Timeline
from multidispatch.api.resources import MUTATING_WEBHOOKS
from multidispatch.kube.tasks import running
from multidispatch.sandbox.cache import report

OURS, BUILT_IN = "multidispatch", "built-in"
FLEET_CPU = "Fleet CPU per job, s"
DEFAULTS = dict.fromkeys(SETTINGS)
"""In place of the impatient settings that the tests use."""
SETTLE_SECONDS = 3
IDLE_SECONDS = 10
LONE_JOBS = 3
NOTE = (
    "* Kueue's release limits its worker clients to 5 requests a second. That slows the built-in controller "
    "in a burst,\n  so these two rows flatter multidispatch. Judge by requests and CPU."
)


async def compare(sizes, jobs, repeats):
    """Returns {workers: {dispatcher: [the measures of each run]}}."""
    results = {size: await _compare_on(size, jobs, repeats) for size in sizes}
    columns = {f"{name}, {size} workers": runs for size in sizes for name, runs in results[size].items()}
    print_runs(f"Real clusters, bursts of {jobs} Jobs: median (range) of {repeats} runs", columns, NOTE)
    return results


async def _compare_on(size, jobs, repeats):
    runs = {OURS: [], BUILT_IN: []}
    with tempfile.TemporaryDirectory(prefix="multidispatch-bench-") as folder:
        async with sandbox_fleet(Path(folder), workers=size) as fleet:
            # They take turns, so that neither has the fresher sandbox.
            for name in [*runs] * repeats:
                await _switch_to(fleet, name)
                runs[name].append(await _measure(fleet, name, jobs))
                report(
                    f"{name}, {size} workers: { ({key: round(x, 3) for key, x in runs[name][-1].items()}) }"
                )
    return runs


async def _switch_to(fleet, name):
    if fleet.controller:
        fleet.controller.kill()
    await fleet.manager.restart_kueue(multikueue=name == BUILT_IN)
    if name == OURS:
        await register_webhooks(fleet.sandbox)
        await fleet.restart_controller(**DEFAULTS)
    else:
        await fleet.manager.client.delete(MUTATING_WEBHOOKS, "multidispatch")


async def _measure(fleet, name, count):
    world = World(fleet)
    await world.set_up(*[count] * len(fleet.workers), manager_cpu=count)
    timeline = Timeline(fleet.manager, fleet.workers, world.namespace)
    ours = [fleet.controller.process.pid] if name == OURS else []
    clusters = [pid for cluster in fleet.sandbox.clusters for pid in cluster.pids.values()]
    everything = [fleet.sandbox.etcd.process.pid, *clusters, *ours]

    async def run(jobs, run_for):
        for job in jobs:
            await world.submit(job, run_for=run_for)
        await eventually(lambda: timeline.is_over(jobs), "the Jobs to finish", timeout=120 + 10 * len(jobs))

    async with running(*(informer.run() for informer in timeline.informers)):
        lone, burst = [f"lone-{n}" for n in range(LONE_JOBS)], [f"burst-{n}" for n in range(count)]
        for job in lone:
            await run([job], "3s")
        await asyncio.sleep(SETTLE_SECONDS)
        idle_cpu = await _cpu_while_idle(everything)

        audits, manager = [Audit(worker) for worker in fleet.workers], Audit(fleet.manager)
        started, cpu, our_cpu = time.monotonic(), cpu_seconds(*everything), cpu_seconds(*ours)
        await run(burst, "1s")
        seconds = time.monotonic() - started
        await asyncio.sleep(SETTLE_SECONDS)  # Late requests count too.
        # The slower dispatcher must not pay for the longer time that the clusters spend ticking over.
        cpu = cpu_seconds(*everything) - cpu - idle_cpu * (time.monotonic() - started)

    measures = {
        WORKER_REQUESTS: sum(len(audit.for_jobs()) for audit in audits) / count,
        FLEET_CPU: cpu / count,
    }
    if ours:
        measures["Our own CPU per job, ms"] = 1000 * (cpu_seconds(*ours) - our_cpu) / count
        writes = [request for request in manager.for_jobs() if request[0] not in ("get", "list")]
        measures[MANAGER_WRITES] = len(writes) / count
        measures["Of those, refused as conflicts"] = sum(status == 409 for *_, status in writes) / count
    await world.close()
    return measures | {
        "Status lag on an idle fleet, ms": 1000 * timeline.status_lag(lone),
        "The same for the slowest step, ms": 1000 * max(timeline.status_lag(lone, [one]) for one in MIRRORED),
        "Quota to remote Job on an idle fleet, ms": 1000 * timeline.time_to_dispatch(lone),
        "Quota to remote Job in a burst, s *": timeline.time_to_dispatch(burst),
        "Jobs per second *": count / seconds,
    }


async def _cpu_while_idle(pids):
    before = cpu_seconds(*pids)
    await asyncio.sleep(IDLE_SECONDS)
    return (cpu_seconds(*pids) - before) / IDLE_SECONDS
