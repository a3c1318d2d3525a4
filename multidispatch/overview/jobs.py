"""A job's state, from its Workload: the one object that every user of a queue may read."""

import re
from collections.abc import Collection
from enum import StrEnum

from multidispatch.api.objects import JobKey, conditions_of, dig, one_line, timestamp
from multidispatch.api.resources import Json
from multidispatch.api.workload import REPLACED, Check, CheckState, Workload
from multidispatch.overview.row import Row

POD_GROUP = "PodGroup"
Checks = Collection[str] | None
"""The names of the AdmissionChecks that dispatch, or None if the reader may not know."""


class State(StrEnum):
    QUEUED = "Queued"
    """Waiting for quota on the manager."""
    WAITING = "Waiting"
    """Waiting for a worker."""
    RUNNING = "Running"
    LOST = "Lost"
    """On a worker that cannot be reached."""
    STOPPING = "Stopping"
    INACTIVE = "Inactive"
    REJECTED = "Rejected"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    REPLACED = "Replaced"
    """An elastic job's Workload from before a resize."""
    LOCAL = "Local"
    """Admitted by a queue that does not dispatch."""


PLACED = (State.RUNNING, State.LOST, State.STOPPING)
"""The states in which a job may have Pods on its cluster."""


class JobRow(Row):
    uid: str
    """The Workload's. A job with several Workloads has a row for each."""
    workload: str
    kind: str
    namespace: str
    name: str
    reference: str
    """How commands name it: `job/train`."""
    queue: str
    state: State
    cluster: str
    offered_to: tuple[str, ...]
    attempts: int
    created: str
    message: str
    """Why it is in that state, in one line."""


def reference(key: JobKey) -> str:
    kind, name = _kind_and_name(key)
    return f"{kind.partition('.')[0].lower()}/{name}"


def job_row(raw: Json, checks: Checks = None) -> JobRow:
    workload = Workload.of(raw)
    state, (kind, name) = _state(workload, raw), _kind_and_name(workload.job)
    return JobRow(
        uid=workload.uid,
        workload=workload.name,
        kind=kind,
        namespace=workload.namespace,
        name=name,
        reference=reference(workload.job),
        queue=one_line(dig(raw, "spec.queueName", "")),
        state=state,
        cluster=one_line(_cluster(workload)),
        offered_to=tuple(map(one_line, workload.nominated)) if state is State.WAITING else (),
        attempts=len(workload.record.attempts),
        created=timestamp(workload.created),
        message=one_line(full_message(workload, raw, state, checks).partition("\n")[0]),
    )


def full_message(workload: Workload, raw: Json, state: State, checks: Checks) -> str:
    """In Kueue's words or the controller's. Not yet safe to print."""
    conditions, said = conditions_of(raw), _our_check(workload, checks).message
    match state:
        case State.QUEUED:
            return str(dig(conditions, "QuotaReserved.message", "Kueue has not looked at it yet."))
        case State.SUCCEEDED | State.FAILED | State.REPLACED:
            return str(dig(conditions, "Finished.message", ""))
        case State.STOPPING:
            run = workload.record.run
            return run.ending.message if run and run.ending else workload.evicted or "It is being deleted."
        case State.REJECTED if any(check.state == CheckState.REJECTED for check in workload.checks):
            return next(check.message for check in workload.checks if check.state == CheckState.REJECTED)
        case State.INACTIVE | State.REJECTED:
            # Kueue has reset the check by now, but quotes its message.
            evicted = str(dig(conditions, "Evicted.message", "The Workload is deactivated."))
            quoted = re.search(r'in Rejected state: "[^"]*" \((.*)\)$', evicted, re.DOTALL)
            return quoted[1] if quoted else evicted
        case State.LOCAL:
            return "Its queue does not dispatch, so it runs on the manager."
        case State.LOST if not said.startswith("Lost "):
            return f"{_cluster(workload)} cannot be reached."
        case State.WAITING:
            return _wait(workload, checks)
    return said


def _our_check(workload: Workload, checks: Checks) -> Check:
    """Without the checks' names, the best guess."""
    if workload.record.run:
        return workload.check(workload.record.run.check)
    candidates = [one for one in workload.checks if checks is None or one.name in checks]
    unanswered = Check("", "", "")
    return min(
        candidates, key=lambda one: (one.state == CheckState.READY, not one.message), default=unanswered
    )


def _wait(workload: Workload, checks: Checks) -> str:
    ours = _our_check(workload, checks)
    # Other checks are answered first.
    others = (one for one in workload.checks if one.name != ours.name and one.state != CheckState.READY)
    if checks is not None and (other := next(others, None)):
        # On one line, because further lines are read as what each cluster is waiting for.
        return f"Waiting for admission check {other.name}. {one_line(other.message)}"
    if ours.message and not ours.message.startswith("Reset to Pending"):
        return ours.message
    if workload.nominated:
        return f"Offered to {', '.join(workload.nominated)}."
    return f"Admission check {ours.name} has not been answered yet."


def _state(workload: Workload, raw: Json) -> State:
    run, conditions = workload.record.run, conditions_of(raw)
    if workload.finished:
        return {"Succeeded": State.SUCCEEDED, REPLACED: State.REPLACED}.get(workload.finished, State.FAILED)
    if run and run.lost_since:
        return State.LOST
    if run and (run.ending or not workload.may_run):
        return State.STOPPING
    rejected = any(check.state == CheckState.REJECTED for check in workload.checks)
    if rejected or (not workload.active and dig(conditions, "Evicted.reason", "").endswith("AdmissionCheck")):
        return State.REJECTED
    if not workload.active:
        return State.INACTIVE
    if workload.reserved_at is None:
        return State.QUEUED
    if not workload.may_run:
        return State.STOPPING
    if _cluster(workload):
        return State.RUNNING
    return State.LOCAL if dig(conditions, "Admitted.status") == "True" else State.WAITING


def _cluster(workload: Workload) -> str:
    return workload.record.run.cluster if workload.record.run else workload.cluster_name or ""


def _kind_and_name(key: JobKey) -> tuple[str, str]:
    kind, name = (POD_GROUP, key.name.partition("/")[2]) if key.is_pod_group else (key.kind, key.name)
    return one_line(kind or "Workload"), one_line(name)
