"""Where a job is and why, or what it waits for and what would help."""

from collections.abc import Iterable, Iterator

from multidispatch.api.objects import one_line, timestamp
from multidispatch.api.resources import Json
from multidispatch.api.workload import Workload
from multidispatch.overview.advice import advice_for
from multidispatch.overview.clusters import ClusterRow
from multidispatch.overview.jobs import Checks, JobRow, State, full_message, job_row
from multidispatch.overview.row import Row


class Wait(Row):
    cluster: str
    offered: bool
    """Whether the job is in this cluster's queue."""
    reason: str
    advice: str


class PastAttempt(Row):
    cluster: str
    ended: str
    reason: str
    message: str


class Explanation(Row):
    job: JobRow
    summary: str
    advice: str
    waits: tuple[Wait, ...]
    attempts: tuple[PastAttempt, ...]


def explanation(raw: Json, clusters: Iterable[ClusterRow] = (), checks: Checks = None) -> Explanation:
    """The Workload is enough. `clusters` and `checks` add detail, if the reader may see them."""
    workload, job = Workload.of(raw), job_row(raw, checks)
    lines = full_message(workload, raw, job.state, checks).splitlines()[1:]
    if job.state in (State.SUCCEEDED, State.FAILED, State.QUEUED, State.RUNNING):
        lines = []  # These messages are the job's or Kueue's own, and name no clusters.
    host = next((cluster for cluster in clusters if cluster.name == job.cluster), None)
    return Explanation(
        job=job,
        summary=_summary(job, host),
        advice=_advice(job),
        waits=tuple(sorted(_waits(lines, job), key=lambda wait: wait.cluster)),
        attempts=tuple(
            PastAttempt(
                cluster=one_line(one.cluster),
                ended=timestamp(one.ended.timestamp()),
                reason=one_line(one.reason),
                message=one_line(one.message),
            )
            for one in workload.record.attempts
        ),
    )


def _summary(job: JobRow, host: ClusterRow | None) -> str:
    match job.state:
        case State.QUEUED:
            return f"Waiting for quota on the manager, before any worker is asked: {job.message}"
        case State.RUNNING:
            usual = not job.message or job.message.startswith("The workload was admitted on")
            note = "" if usual else f" {job.message}"
            if host and host.health != "Ready":
                note += f" That cluster is {host.health.lower()}."
            return f"Running on {job.cluster}, the first cluster to admit it.{note}"
        case State.SUCCEEDED | State.FAILED | State.STOPPING:
            where = f" on {job.cluster}" if job.cluster else ""
            return f"{job.state}{where}: {job.message}" if job.message else f"{job.state}{where}."
    return job.message


def _advice(job: JobRow) -> str:
    patch = '{"spec":{"active":true}}'
    activate = f"kubectl patch workload {job.workload} -n {job.namespace} --type=merge -p '{patch}'"
    match job.state:
        case State.QUEUED | State.WAITING:
            return advice_for(job.message, "the manager")
        case State.LOST:
            release = f"multidispatch release {job.reference} -n {job.namespace}"
            return f"If it is surely not running there, an admin can move it now with `{release}`."
        case State.INACTIVE:
            return f"Queue it again with `{activate}`."
        case State.REJECTED:
            return f"Fix the cause, then submit the job again or run `{activate}`."
    return ""


def _waits(lines: Iterable[str], job: JobRow) -> Iterator[Wait]:
    """Reads back the lines of the check's message: `a, b: reason`."""
    for line in lines:
        clusters, colon, reason = line.partition(": ")
        for cluster in map(one_line, clusters.split(", ") if colon else ()):
            advice = advice_for(reason, cluster)
            yield Wait(
                cluster=cluster, offered=cluster in job.offered_to, reason=one_line(reason), advice=advice
            )
