"""Counts the requests that a Job costs, from the API servers' audit logs, on fleets of several sizes.

python -m hack.count_requests [--workers 2 8] [--jobs 24]
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from e2e.harness.audit import Audit
from e2e.harness.fleet import sandbox_fleet
from e2e.harness.world import World


async def count(fleet, size, job_count):
    world = World(fleet)
    workers = await world.set_up(*[job_count // size + 1] * size)
    audits, manager = [Audit(worker) for worker in workers], Audit(world.manager)
    jobs = [await world.submit(f"job-{number}", run_for="2s") for number in range(job_count)]
    for job in jobs:
        await job.wait_finished()
    await world.wait_clean()
    on_workers = sum(len(audit.for_jobs()) for audit in audits)
    writes = [code for verb, _, code in manager.for_jobs() if verb not in ("get", "list")]
    conflicts = sum(code == 409 for code in writes)
    print(
        f"{size} workers, {len({job.runs()[0] for job in jobs})} used. Per Job:",
        f"{on_workers / job_count:.2f} worker requests,",
        f"{len(writes) / job_count:.2f} manager writes of which {conflicts / job_count:.2f} conflicted",
    )
    await world.close()


async def main(options):
    with tempfile.TemporaryDirectory(prefix="multidispatch-requests-") as folder:
        async with sandbox_fleet(Path(folder), workers=max(options.workers)) as fleet:
            await fleet.restart_controller(workerLostTimeout="15m", gcInterval="1m", logLevel="info")
            for size in options.workers:
                await count(fleet, size, options.jobs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 8])
    parser.add_argument("--jobs", type=int, default=24)
    asyncio.run(main(parser.parse_args()))
