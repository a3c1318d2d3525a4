"""A cluster's health, quota and counts."""

from collections import Counter
from collections.abc import Iterable

from multidispatch.api.objects import one_line
from multidispatch.api.quantity import format_quantity, parse_quantity
from multidispatch.api.resources import Json
from multidispatch.api.worker_status import QuotaReport, WorkerReport
from multidispatch.overview.jobs import PLACED, JobRow, State
from multidispatch.overview.row import Row

UNKNOWN = "Unknown"


class Quota(Row):
    """One resource, summed over a cluster's queues and flavors."""

    resource: str
    nominal: str
    used: str
    free: str
    share: float
    """How much of it is used, from 0 to 1."""


class ClusterRow(Row):
    name: str
    health: str
    message: str = ""
    running: int = 0
    waiting: int = 0
    quotas: tuple[Quota, ...] = ()
    kinds: tuple[str, ...] = ()


def cluster_row(worker_status: Json) -> ClusterRow:
    report = WorkerReport.model_validate({"health": UNKNOWN} | worker_status.get("status", {}))
    return ClusterRow(
        name=worker_status["metadata"]["name"],
        health=one_line(report.health),
        message=one_line(report.message),
        running=report.running,
        waiting=report.waiting,
        quotas=_by_resource(report.quotas),
        kinds=tuple(map(one_line, report.kinds)),
    )


def clusters_seen_in(jobs: Iterable[JobRow]) -> list[ClusterRow]:
    """What a reader without access to WorkerStatus can still tell, from their own jobs."""
    running: Counter[str] = Counter()
    waiting: Counter[str] = Counter()
    lost = set()
    for job in jobs:
        waiting.update(job.offered_to)
        if job.cluster:
            running[job.cluster] += job.state in PLACED
        if job.state is State.LOST:
            lost.add(job.cluster)
    return [
        ClusterRow(
            name=name,
            health="Unreachable" if name in lost else UNKNOWN,
            running=running[name],
            waiting=waiting[name],
        )
        for name in sorted({*running, *waiting})
    ]


def _by_resource(reports: Iterable[QuotaReport]) -> tuple[Quota, ...]:
    nominal: Counter[str] = Counter()
    used: Counter[str] = Counter()
    for report in reports:
        nominal[report.resource] += parse_quantity(report.nominal)
        used[report.resource] += parse_quantity(report.used)
    return tuple(
        Quota(
            resource=one_line(resource),
            nominal=format_quantity(total),
            used=format_quantity(used[resource]),
            free=format_quantity(max(total - used[resource], 0)),
            share=round(min(used[resource] / total, 1.0), 3) if total else float(used[resource] > 0),
        )
        for resource, total in sorted(nominal.items())
    )
