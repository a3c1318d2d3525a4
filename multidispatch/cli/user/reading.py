"""Reads what `status`, `jobs` and `explain` show. Only Workloads are needed; the rest adds detail."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import typer

from multidispatch.api.resources import ADMISSION_CHECKS, WORKER_STATUSES, WORKLOADS
from multidispatch.cli.connect import Caller
from multidispatch.cli.following import following
from multidispatch.cli.options import Format
from multidispatch.cli.output import dump, is_data, warn
from multidispatch.cli.targets import Target, find_workloads
from multidispatch.cli.user.listing import Listing, Shown
from multidispatch.cli.user.views import cluster_cells, explanation_text, job_cells
from multidispatch.kube.informer import Informer
from multidispatch.overview.checks import dispatching_checks
from multidispatch.overview.clusters import ClusterRow, cluster_row, clusters_seen_in
from multidispatch.overview.explanation import explanation
from multidispatch.overview.jobs import Checks, JobRow, State, job_row


async def show_clusters(caller: Caller, output: Format, *, watch: bool) -> None:
    listing: Listing[ClusterRow] = Listing(
        output,
        partial(cluster_cells, wide=output is Format.WIDE),
        if_empty="No clusters to show. An admin can add one with `multidispatch join`.",
    )
    if await caller.list_if_allowed(WORKER_STATUSES) is not None:
        clusters = Informer(caller.client, WORKER_STATUSES, cluster_row)
        await _show(listing, clusters, lambda: {row.name: row for row in clusters}, watch=watch)
    else:
        warn(f"WorkerStatus cannot be read, so this shows only what the jobs in {caller.namespace} reveal")
        jobs = Informer(caller.client, WORKLOADS, job_row, namespace=caller.namespace)
        await _show(listing, jobs, lambda: {row.name: row for row in clusters_seen_in(jobs)}, watch=watch)


async def show_jobs(
    caller: Caller, output: Format, *, everywhere: bool, cluster: str | None, watch: bool
) -> None:
    where = f"{'any namespace' if everywhere else caller.namespace}{f' on {cluster}' if cluster else ''}"
    listing: Listing[JobRow] = Listing(
        output,
        lambda row: job_cells(row, now=time.time(), wide=output is Format.WIDE, everywhere=everywhere),
        if_empty=f"No jobs in {where}.",
    )
    view = partial(job_row, checks=await _checks(caller))
    jobs = Informer(caller.client, WORKLOADS, view, namespace="" if everywhere else caller.namespace)

    def rows() -> dict[str, JobRow]:
        wanted = (row for row in jobs if row.state is not State.REPLACED and cluster in (None, row.cluster))
        return {
            row.uid: row for row in sorted(wanted, key=lambda row: (row.namespace, row.created, row.name))
        }

    await _show(listing, jobs, rows, watch=watch)


async def show_explanation(caller: Caller, target: Target, output: Format) -> None:
    workloads = await find_workloads(caller, target)
    statuses, checks = await asyncio.gather(caller.list_if_allowed(WORKER_STATUSES), _checks(caller))
    clusters = [cluster_row(raw) for raw in statuses or ()]
    everything = [explanation(raw, clusters, checks) for raw in workloads]
    current = [one for one in everything if one.job.state is not State.REPLACED] or everything
    if is_data(output):
        typer.echo(dump({"items": [one.as_json() for one in current]}, output))
    else:
        typer.echo("\n\n".join(explanation_text(one, time.time()) for one in current))


async def _checks(caller: Caller) -> Checks:
    raws = await caller.list_if_allowed(ADMISSION_CHECKS)
    return None if raws is None else {check.name for check in dispatching_checks(raws)}


async def _show(
    listing: Listing[Shown], informer: Informer[Any], rows: Callable[[], Mapping[str, Shown]], *, watch: bool
) -> None:
    async with following(informer) as next_change:
        listing.show(rows())
        while watch:
            await next_change()
            listing.show(rows())
