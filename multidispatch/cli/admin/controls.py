"""Each control is an annotation that the controller acts on, so it lasts whatever becomes of the command."""

import sys

import typer

from multidispatch.api import names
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
from multidispatch.cli.admin.worker_jobs import wait_until_drained
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.cli.targets import Target, find_workloads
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
    if timeout:
        await wait_until_drained(caller, name, timeout)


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
