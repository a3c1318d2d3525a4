"""Waiting for the controller to catch up with a worker that joins or leaves."""

import asyncio
from collections.abc import Collection

from multidispatch.api import names
from multidispatch.api.duration import format_duration
from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.api.objects import dig, one_line
from multidispatch.api.queues import ClusterQueue
from multidispatch.api.record import Source
from multidispatch.api.resources import CLUSTER_QUEUES, MULTIKUEUE_CLUSTERS, WORKER_STATUSES, WORKLOADS, Json
from multidispatch.cli import output
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.cli.following import following
from multidispatch.kube.client import Client
from multidispatch.kube.informer import Informer
from multidispatch.overview.clusters import cluster_row

CLEANING_TIME = 30.0


async def wait_until_active(manager: Caller, name: str, timeout: float) -> None:
    """Side by side, the Active condition is Kueue's opinion, and only WorkerStatus is ours."""
    clusters = Informer(manager.client, MULTIKUEUE_CLUSTERS, MultiKueueCluster.model_validate)
    reports = Informer(manager.client, WORKER_STATUSES, cluster_row)
    optional = [reports] if await manager.list_if_allowed(WORKER_STATUSES) is not None else []
    said = ""
    try:
        async with asyncio.timeout(timeout), following(clusters, *optional) as next_change:
            while True:
                cluster, report = clusters.get(name), reports.get(name)
                active = cluster.condition("Active") if cluster and not optional else {}
                if active.get("status") == "True" or (report and report.health != "Unreachable"):
                    break
                said = report.message if report else one_line(active.get("message", ""))
                await next_change()
    except TimeoutError:
        cause = (
            f"{said}. If the controller needs another address for it, give --server"
            if said
            else "the controller has not answered. See that it runs, with `multidispatch check`"
        )
        raise CommandError(f"{name} is not Active after {format_duration(timeout)}: {cause}.") from None
    output.done(f"{name} is Active")
    if cluster and cluster.why_closed:
        output.warn(f"{cluster.why_closed}; open it with `multidispatch uncordon {name}`")


async def wait_for_queues(manager: Caller, checks: Collection[str], timeout: float) -> None:
    """The first worker makes the check active, and Kueue takes a moment more to open the queues behind it."""

    def held_back(raw: Json) -> str | None:
        queue = ClusterQueue.model_validate(raw)
        held = queue.condition("Active").get("reason") == "AdmissionCheckInactive"
        return queue.name if held and any(rule.name in checks for rule in queue.checks) else None

    queues = Informer(manager.client, CLUSTER_QUEUES, held_back)
    try:
        async with asyncio.timeout(timeout), following(queues) as next_change:
            while list(queues):
                await next_change()
    except TimeoutError:
        output.warn(f"ClusterQueue {output.some(queues)} is still inactive; see `multidispatch check`")


async def wait_until_clean(worker: Client, name: str, manager_id: str) -> None:
    """Once its account is gone, the controller can no longer remove what it made."""

    def ours(raw: Json) -> str | None:
        source = Source.decode(dig(raw, "metadata.annotations", {}).get(names.SOURCE))
        return source.name if source and (source.manager, source.cluster) == (manager_id, name) else None

    copies = Informer(worker, WORKLOADS, ours, selector=names.ORIGIN)
    try:
        async with asyncio.timeout(CLEANING_TIME), following(copies) as next_change:
            while list(copies):
                await next_change()
    except TimeoutError:
        raise CommandError(
            f"the controller has not yet removed {output.some(copies) or 'its copies'} from {name}. "
            "Run this again, or pass --keep-account and remove them yourself."
        ) from None


async def wait_until_reported_clean(manager: Caller, name: str) -> None:
    """The next best thing, for when we cannot look at the worker ourselves."""
    if await manager.list_if_allowed(WORKER_STATUSES) is None:
        return
    reports = Informer(manager.client, WORKER_STATUSES, cluster_row)
    try:
        async with asyncio.timeout(CLEANING_TIME), following(reports) as next_change:
            while (report := reports.get(name)) and report.health != "Unreachable":
                if (report.health, report.running, report.waiting) == ("Draining", 0, 0):
                    return
                await next_change()
    except TimeoutError:
        pass
    output.warn(f"{name} was not seen to be clean; look there for objects labelled {names.ORIGIN}")
