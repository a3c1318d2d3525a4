"""A steady stream of Jobs, so that a dashboard has something to show."""

import asyncio
import itertools
import random

from multidispatch.api.resources import JOBS
from multidispatch.sandbox.fleet import Sandbox
from multidispatch.sandbox.jobs import job
from multidispatch.sandbox.queues import QUEUE, WORKER_CPUS

NAMES = ("train", "tune", "evaluate", "embed", "render", "simulate")
KEPT_SECONDS = 120


async def keep_busy(sandbox: Sandbox) -> None:
    """Keeps a few more Jobs unfinished than the workers have room for."""
    manager, wanted = sandbox.manager.client, len(sandbox.workers) * WORKER_CPUS
    for number in itertools.count(1):
        await asyncio.sleep(1)
        sandbox.check_running()
        statuses = [one["status"] for one in await manager.list_all(JOBS)]
        if sum(not (one.get("succeeded") or one.get("failed")) for one in statuses) < wanted:
            body = job(
                f"{random.choice(NAMES)}-{number}",
                QUEUE,
                cpu=random.choice((1, 2, 3)),
                run_for=f"{random.randint(15, 60)}s",
                exit_code=int(random.random() < 0.1),
            )
            body["spec"]["ttlSecondsAfterFinished"] = KEPT_SECONDS
            await manager.create(JOBS, body)
