"""The jobs that the manager has on one worker, and waiting for them to go."""

import asyncio

from multidispatch.api.duration import format_duration
from multidispatch.api.resources import WORKLOADS
from multidispatch.cli import output
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.cli.following import following
from multidispatch.kube.informer import Informer
from multidispatch.overview.jobs import PLACED, JobRow, State, job_row


async def jobs_on(caller: Caller, cluster: str) -> list[JobRow]:
    return [job for job in map(job_row, await caller.client.list_all(WORKLOADS)) if _is_on(job, cluster)]


def listed(jobs: list[JobRow]) -> str:
    return f"{output.count(len(jobs), 'job')}: {output.some(f'{job.namespace}/{job.name}' for job in jobs)}"


async def wait_until_drained(caller: Caller, name: str, timeout: float) -> None:
    jobs, left = Informer(caller.client, WORKLOADS, job_row), ""
    try:
        async with asyncio.timeout(timeout), following(jobs) as next_change:
            while there := [job for job in jobs if _is_on(job, name) or name in job.offered_to]:
                if left != (left := listed(there)):
                    output.waiting(f"waiting for {left}")
                await next_change()
    except TimeoutError:
        lost = any(job.state is State.LOST and job.cluster == name for job in jobs)
        fix = "It is unreachable; see `multidispatch release`" if lost else "Run this again to keep waiting"
        raise CommandError(
            f"after {format_duration(timeout)}, {name} still has {left or 'jobs'}. The drain goes on. {fix}."
        ) from None
    output.done(f"{name} is drained")


async def wait_for_no_offers(caller: Caller, name: str, timeout: float) -> None:
    jobs = Informer(caller.client, WORKLOADS, job_row)
    try:
        async with asyncio.timeout(timeout), following(jobs) as next_change:
            while any(name in job.offered_to for job in jobs):
                await next_change()
    except TimeoutError:
        raise CommandError(f"jobs are still offered to {name}. Is the controller running?") from None


def _is_on(job: JobRow, cluster: str) -> bool:
    return job.cluster == cluster and job.state in PLACED
