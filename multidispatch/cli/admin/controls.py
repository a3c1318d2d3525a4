"""Each control is an annotation that the controller acts on, so it lasts whatever becomes of the command."""

import asyncio
import sys

import typer

from multidispatch.api import names
from multidispatch.api.duration import format_duration
from multidispatch.api.resources import (
    ADMISSION_CHECKS,
    MULTIKUEUE_CLUSTERS,
    WORKER_STATUSES,
    WORKLOADS,
    Json,
    Resource,
)
from multidispatch.cli import output
from multidispatch.cli.admin.lookup import find_checks, find_cluster
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.cli.following import following
from multidispatch.cli.targets import Target, find_workloads
from multidispatch.kube.informer import Informer
from multidispatch.overview.clusters import cluster_row
from multidispatch.overview.jobs import PLACED, JobRow, State, job_row


async def cordon(caller: Caller, name: str) -> None:
    await find_cluster(caller, name)
    await _annotate(caller, MULTIKUEUE_CLUSTERS, name, {names.CORDON: "true"})
    output.done(f"{name} is cordoned: it gets no new jobs")


async def uncordon(caller: Caller, name: str) -> None:
    await find_cluster(caller, name)
    await _annotate(caller, MULTIKUEUE_CLUSTERS, name, {names.CORDON: None, names.DRAIN: None})
    output.done(f"{name} is open to new jobs")


async def drain(caller: Caller, name: str, timeout: float) -> None:
    await find_cluster(caller, name)
    await _annotate(caller, MULTIKUEUE_CLUSTERS, name, {names.DRAIN: "true"})
    output.done(f"{name} is closed to new jobs")
    if not timeout:
        return
    jobs, left = Informer(caller.client, WORKLOADS, job_row), ""
    try:
        async with asyncio.timeout(timeout), following(jobs) as next_change:
            while there := [job for job in jobs if is_on(job, name) or name in job.offered_to]:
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
        async with asyncio.timeout(timeout or None), following(jobs) as next_change:
            while any(name in job.offered_to for job in jobs):
                await next_change()
    except TimeoutError:
        raise CommandError(f"jobs are still offered to {name}. Is the controller running?") from None


async def jobs_on(caller: Caller, cluster: str) -> list[JobRow]:
    return [job for job in map(job_row, await caller.client.list_all(WORKLOADS)) if is_on(job, cluster)]


def is_on(job: JobRow, cluster: str) -> bool:
    return job.cluster == cluster and job.state in PLACED


def listed(jobs: list[JobRow]) -> str:
    return f"{output.count(len(jobs), 'job')}: {output.some(f'{job.namespace}/{job.name}' for job in jobs)}"


async def set_paused(caller: Caller, name: str | None, *, paused: bool) -> None:
    for check in await find_checks(caller, name):
        await _annotate(caller, ADMISSION_CHECKS, check.name, {names.PAUSED: "true" if paused else None})
        output.done(f"dispatch is {'paused' if paused else 'resumed'} on {check.name}")


async def find_held(caller: Caller, target: Target) -> list[JobRow]:
    """Releasing a healthy job in advance would let it run twice after any short break, so that is refused."""
    jobs = [job_row(raw) for raw in await find_workloads(caller, target)]
    clusters = map(cluster_row, await caller.list_if_allowed(WORKER_STATUSES) or ())
    down = {cluster.name for cluster in clusters if cluster.health == "Unreachable"}
    held = [job for job in jobs if job.state is State.LOST or (job.state in PLACED and job.cluster in down)]
    if not held:
        raise CommandError(
            f"no lost worker holds {target}: its state is {jobs[-1].state}. "
            "To move jobs off a cluster that can be reached, use `multidispatch drain`."
        )
    return held


def confirm_release(target: Target, held: list[JobRow]) -> None:
    risk = f"If {target} is still running on {output.some(job.cluster for job in held)}, it will run twice."
    if not sys.stdin.isatty():
        raise UsageError(f"{risk} Pass --yes if you are sure that it is not.")
    typer.confirm(f"{risk} Release it?", abort=True, err=True)


async def release(caller: Caller, held: list[JobRow]) -> None:
    for job in held:
        # With the UID, the patch fails if the job was made again while the question stood.
        patch = {"metadata": {"uid": job.uid, "annotations": {names.RELEASE: job.cluster}}}
        await caller.client.patch(WORKLOADS, job.workload, job.namespace, patch)
        output.done(f"{job.reference} is released from {job.cluster}")


async def _annotate(caller: Caller, resource: Resource, name: str, annotations: Json) -> None:
    await caller.client.patch(resource, name, "", {"metadata": {"annotations": annotations}})
