"""Rows and explanations as text."""

from collections.abc import Iterator

from multidispatch.api.objects import seconds_of
from multidispatch.cli.output import Table, age
from multidispatch.overview.clusters import ClusterRow
from multidispatch.overview.explanation import Explanation
from multidispatch.overview.jobs import JobRow

Cells = dict[str, object]
"""One line of a table, by header."""


def cluster_cells(row: ClusterRow, *, wide: bool) -> Cells:
    cells: Cells = {
        "NAME": row.name,
        "HEALTH": row.health,
        "RUNNING": row.running,
        "WAITING": row.waiting,
        "USED": ",".join(f"{quota.resource}={quota.used}" for quota in row.quotas),
        "FREE": ",".join(f"{quota.resource}={quota.free}" for quota in row.quotas),
    }
    if wide:
        cells["KINDS"] = ",".join(kind.partition(".")[0] for kind in row.kinds)
    return cells | {"MESSAGE": row.message}


def job_cells(row: JobRow, *, now: float, wide: bool, everywhere: bool) -> Cells:
    cells: Cells = {"NAMESPACE": row.namespace} if everywhere else {}
    cells |= {
        "NAME": row.reference,
        "QUEUE": row.queue,
        "STATE": row.state,
        "CLUSTER": row.cluster,
        "AGE": age(now - seconds_of(row.created)),
    }
    if wide:
        offered = ",".join(row.offered_to)
        cells |= {
            "OFFERED TO": offered,
            "ATTEMPTS": row.attempts,
            "WORKLOAD": row.workload,
            "MESSAGE": row.message,
        }
    return cells


def explanation_text(explained: Explanation, now: float) -> str:
    return "\n".join(_explanation_lines(explained, now))


def _explanation_lines(explained: Explanation, now: float) -> Iterator[str]:
    job = explained.job
    yield f"Job:       {job.reference} in {job.namespace}, created {age(now - seconds_of(job.created))} ago"
    yield f"Workload:  {job.workload}, in queue {job.queue}"
    yield f"State:     {job.state}"
    yield f"Why:       {explained.summary}"
    if explained.advice:
        yield f"Try:       {explained.advice}"
    if explained.waits:
        yield "\nClusters:"
    for wait in explained.waits:
        yield f"  {wait.cluster}{' (in its queue)' if wait.offered else ''}"
        yield f"    Why:   {wait.reason}"
        if wait.advice:
            yield f"    Try:   {wait.advice}"
    if explained.attempts:
        yield "\nEarlier attempts:"
        rows = (
            (one.cluster, f"{age(now - seconds_of(one.ended))} ago", one.reason, one.message)
            for one in explained.attempts
        )
        yield from (
            f"  {line}" for line in Table("CLUSTER", "ENDED", "REASON", "MESSAGE").render(rows).splitlines()
        )
