"""A Workload in each state, and a fleet."""

from datetime import UTC, datetime

from multidispatch.api import names
from multidispatch.api.objects import put, timestamp
from multidispatch.api.record import Attempt, Ending, Record, Run
from multidispatch.api.resources import WORKER_STATUSES, WORKLOADS
from multidispatch.dispatch.decision.explain import admitted_on, waiting_for

NOW = 1_800_000_000.0
EARLIER = datetime.fromtimestamp(NOW - 60, UTC)
RUN = Run(cluster="east", copy_uid="copy", check="dispatch", origin="multikueue")
DRAINED = Attempt(cluster="west", ended=EARLIER, reason="Drained", message="the cluster was drained")


def condition(name, reason="", message="", status="True"):
    when = timestamp(NOW - 60)
    return {"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": when}


RESERVED, ADMITTED = condition("QuotaReserved"), condition("Admitted")


def workload(name, *conditions, check=("Pending", ""), record=None, owner=("batch/v1", "Job"), **changes):
    """`spec__active=False` sets `spec.active`."""
    checks = [{"name": "dispatch", "state": check[0], "message": check[1]}] if check else []
    status = {"conditions": list(conditions), "admissionChecks": checks}
    raw = WORKLOADS.new(f"job-{name}", "team", spec={"queueName": "queue", "podSets": []}, status=status)
    raw["metadata"] |= {
        "uid": name,
        "resourceVersion": "1",
        "creationTimestamp": timestamp(NOW - 60),
        "annotations": {names.RECORD: record.encode()} if record else {},
        "ownerReferences": [{"apiVersion": owner[0], "kind": owner[1], "name": name, "uid": name}],
    }
    for path, value in changes.items():
        put(raw, path.replace("__", "."), value)
    return raw


def placed(name, *conditions, run=RUN, said=None):
    record = Record(run=run, attempts=(DRAINED,))
    return workload(
        name, RESERVED, ADMITTED, *conditions, check=("Ready", said or admitted_on("east")), record=record
    )


WAITS = {"east": "not enough free quota for cpu", "north": "it is cordoned", "west": "it is cordoned"}
BY_STATE = {
    "Queued": workload(
        "queued", condition("QuotaReserved", message="insufficient unused quota", status="False")
    ),
    "Waiting": workload(
        "sweep", RESERVED, check=("Pending", waiting_for(WAITS)), status__nominatedClusterNames=["east"]
    ),
    "Running": placed("train"),
    "Lost": placed("lost", run=RUN.but(lost_since=EARLIER), said="Lost east at noon. The job waits for it."),
    "Stopping": placed(
        "moving", run=RUN.but(ending=Ending(reason="Drained", message="the cluster was drained"))
    ),
    "Inactive": workload("held", spec__active=False),
    "Rejected": workload("wrong", RESERVED, check=("Rejected", "This Job would run on the manager as well.")),
    "Succeeded": placed(
        "done", condition("Finished", "Succeeded", "Reached expected number of succeeded pods")
    ),
    "Failed": placed(
        "broken", condition("Finished", "Failed", "Job has reached the specified backoff limit")
    ),
    "Replaced": placed(
        "resized", condition("Finished", "WorkloadSliceReplaced", "Replaced by a larger slice")
    ),
    "Local": workload("here", RESERVED, ADMITTED, check=None),
}


def quota(queue, resource, nominal, used):
    return {
        "clusterQueue": queue,
        "flavor": "f",
        "resource": resource,
        "nominal": nominal,
        "used": used,
        "free": "0",
    }


QUOTAS = [
    quota("a", "cpu", "4", "5500m"),
    quota("b", "cpu", "4", "500m"),
    quota("a", "memory", "32Gi", "12Gi"),
]
FLEET = [
    WORKER_STATUSES.new(
        "east",
        status={"health": "Ready", "running": 3, "waiting": 1, "quotas": QUOTAS, "kinds": ["Job.batch"]},
    ),
    WORKER_STATUSES.new(
        "west", status={"health": "Unreachable", "message": "unreachable: connection refused"}
    ),
]
