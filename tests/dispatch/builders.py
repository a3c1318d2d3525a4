"""Builds what the decision sees, through the real views."""

from dataclasses import replace

from multidispatch.api import names
from multidispatch.api.objects import JobKey, put, timestamp
from multidispatch.api.policy import OnWorkerLost, PolicySpec
from multidispatch.api.record import Attempt, Record, Run, Source
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.api.workload import Copy, Workload
from multidispatch.dispatch.decision.decide import decide
from multidispatch.dispatch.notes import Inspection, Notes
from multidispatch.dispatch.observation import Observation, Rules, Site
from multidispatch.fleet.health import Health, Reach
from multidispatch.kinds.batch import JOB
from multidispatch.kinds.job import Job
from multidispatch.placement.estimate import BLIND
from multidispatch.placement.request import Cluster, Context
from tests.placement.builders import place

NOW = 1_800_000_000.0
EARLIER = timestamp(NOW - 60)
KEY = JobKey("Job.batch", "team", "train")
CHECK, CLUSTERS, LOST_TIMEOUT = "dispatch", ("a", "b"), 900
ADMITTED = ("QuotaReserved", "Admitted")
RUN = Run(cluster="a", copy_uid="copy", check=CHECK, origin="multikueue")
RUNNING = {"active": 1, "startTime": EARLIER}
NOTHING_REMAINS = Inspection("copy", NOW, None)


def observe(local_workload, local_job, *sites, notes=None, manager_failed_at=0.0, **rules):
    """The only place that knows what an Observation, its Rules and placement are made of."""
    by_name = {name: site(name) for name in CLUSTERS} | {one.name: one for one in sites}
    clusters = [Cluster(one.name, {}, BLIND, one.health.message or None) for one in by_name.values()]
    defaults = Rules(
        check=CHECK,
        origin="multikueue",
        lost_timeout=LOST_TIMEOUT,
        on_worker_lost=OnWorkerLost.RETRY,
        start_timeout=120,
        policy=PolicySpec(strategy="AllAtOnce"),
    )
    return Observation(
        now=NOW,
        key=KEY,
        kind=JOB,
        rules=replace(defaults, **rules),
        workloads=(local_workload,) if local_workload else (),
        jobs=(local_job,) if local_job else (),
        sites=by_name,
        manager_failed_at=manager_failed_at,
        notes=notes or Notes(),
        place=lambda seen, request: place(request, Context(seen.rules.policy), clusters),
    )


def plan_for(*objects, **options):
    return decide(observe(*objects, **options))


def steps(plan):
    """The plan in short, like `["Commit", "b: Delete Copy"]`."""
    on_workers = [
        f"{cluster}: {type(action).__name__}"
        + (f" {type(action.target).__name__}" if hasattr(action, "target") else "")
        for cluster, actions in sorted(plan.on_workers.items())
        for action in actions
    ]
    return [type(action).__name__ for action in plan.on_manager] + on_workers


def conditions(*true):
    """Each is a type, or `type/reason`."""
    return [
        {
            "type": name,
            "status": "True",
            "reason": reason or name,
            "message": "",
            "lastTransitionTime": EARLIER,
        }
        for name, _, reason in (one.partition("/") for one in true)
    ]


def complete(**status):
    ended = {"completionTime": EARLIER, "conditions": conditions("SuccessCriteriaMet", "Complete")}
    return {"succeeded": 1, "startTime": EARLIER} | ended | status


def _raw(resource, name, uid, fields, changes):
    raw = resource.new(name, KEY.namespace, **fields)
    raw["metadata"] |= {"uid": uid, "resourceVersion": "7", "creationTimestamp": EARLIER}
    for path, value in changes.items():
        put(raw, path.replace("__", "."), value)
    return raw


def _template():
    return {"spec": {"containers": [{"name": "main", "image": "train"}]}}


def raw_job(status=None, **changes):
    """`spec__suspend=True` sets `spec.suspend`."""
    spec = {"managedBy": names.MULTIKUEUE, "suspend": False, "template": _template()}
    return _raw(JOBS, KEY.name, "job", {"spec": spec, "status": dict(status or {})}, changes)


def raw_workload(*true, **changes):
    spec = {"queueName": "queue", "podSets": [{"name": "main", "count": 1, "template": _template()}]}
    owners = [{"apiVersion": "batch/v1", "kind": "Job", "name": KEY.name, "uid": "job", "controller": True}]
    fields = {"spec": spec, "status": {"conditions": conditions(*true)}}
    return _raw(WORKLOADS, "job-train", "workload", fields, {"metadata__ownerReferences": owners} | changes)


def job(status=None, **changes):
    return Job.of(JOB, raw_job(status, **changes))


def workload(*true, state="Pending", message="", nominated=None, run=None, attempts=(), **changes):
    fields = {
        "status__admissionChecks": [{"name": CHECK, "state": state, "message": message}],
        "status__nominatedClusterNames": nominated and list(nominated),
    }
    raw = raw_workload(*true, **fields | changes)
    raw["metadata"].setdefault("annotations", {})[names.RECORD] = Record(run=run, attempts=attempts).encode()
    return Workload.of(raw)


def waiting(**changes):
    """It has quota on the manager, and no worker yet."""
    return workload("QuotaReserved", **changes)


def committed(**changes):
    """It is to run on worker a."""
    ready = {"state": "Ready", "message": 'The workload was admitted on "a"'}
    return workload(*ADMITTED, **ready | {"run": RUN, "status__clusterName": "a"} | changes)


def evicted(**changes):
    """The manager's Kueue is evicting it from worker a."""
    return workload(*ADMITTED, "Evicted", **{"run": RUN} | changes)


def won_before(cluster, *, ago):
    return Attempt(cluster=cluster, copy_uid="old", ended=timestamp(NOW - ago), reason="Evicted", message="")


def _source(uid, spec):
    return Source(manager="manager", cluster="a", uid=uid, kind=KEY.kind, name=KEY.name, spec=spec)


def offer(*true, **changes):
    """A copy of the Workload that no job has adopted."""
    return adopted(*true, **{"metadata__ownerReferences": None} | changes)


def adopted(*true, **changes):
    raw = raw_workload(*true, **{"metadata__uid": "copy"} | changes)
    return Copy.of(raw, KEY, _source("workload", waiting().spec_digest))


def remote(status=None, *, source="job", **changes):
    raw = raw_job(status, metadata__uid="remote", spec__managedBy=None, **changes)
    return Job.of(JOB, raw, _source(source, job().edits_digest))


def site(name, *objects, up_for=10, down_for=None):
    health = Health(Reach.UP, NOW - up_for)
    if down_for is not None:
        health = Health(Reach.DOWN, NOW - down_for, "unreachable", NOW - down_for)
    copies = tuple(one for one in objects if isinstance(one, Copy))
    return Site(name, health, copies, tuple(one for one in objects if isinstance(one, Job)))


def running_on_a(status=RUNNING, **health):
    return site("a", adopted(*ADMITTED), remote(status), **health)
