"""Kueue, on the manager and on a worker. Each call makes at most one write, and is truthy if it did."""

from multidispatch.api import names
from multidispatch.api.objects import dig, put
from multidispatch.api.resources import JOBS, WORKLOADS
from tests.model.objects import (
    CHECK,
    JOB_NAME,
    deleting,
    has_result,
    holds,
    own,
    owner,
    set_condition,
    uid,
    workload_for,
    workload_name,
)

FLAVOR = "spec.template.spec.nodeSelector"


def schedule(server):
    for workload in server.all(WORKLOADS):
        wanted = workload["spec"].get("active", True) and not deleting(workload)
        if wanted and not server.full and not holds(workload, "QuotaReserved", "Finished"):
            set_condition(workload, "QuotaReserved", True)
            set_condition(workload, "Evicted", False)
            workload["status"]["admission"] = {"clusterQueue": "queue"}
            if server.name == "manager":
                _reset_check(workload)
            return server.save(WORKLOADS, workload)
    return None


def reconcile_workloads(server):
    for workload in server.all(WORKLOADS):
        if not holds(workload, "QuotaReserved") or holds(workload, "Finished") or deleting(workload):
            continue
        states = {check["state"] for check in dig(workload, "status.admissionChecks", ())}
        if holds(workload, "Evicted"):
            if not owner(workload):
                return _free_quota(server, workload)
        elif "Retry" in states or not workload["spec"].get("active", True):
            return evict(server, workload)
        elif states <= {"Ready"} and not holds(workload, "Admitted"):
            set_condition(workload, "Admitted", True)
            return server.save(WORKLOADS, workload)
    return None


def evict(server, workload):
    set_condition(workload, "Evicted", True, "Preempted")
    if server.name == "manager":
        _reset_check(workload)
        for placement in ("clusterName", "nominatedClusterNames"):
            workload["status"].pop(placement, None)
    return server.save(WORKLOADS, workload)


def reconcile_job(server):
    job = server.get(JOBS, JOB_NAME)
    for workload in server.all(WORKLOADS):
        finalizers = workload["metadata"].get("finalizers", [])
        orphaned = not job or deleting(job) or owner(workload) != uid(job)
        if names.FINALIZERS[0] in finalizers and (orphaned or deleting(workload)):
            finalizers.remove(names.FINALIZERS[0])
            return server.save(WORKLOADS, workload)
    if not job or deleting(job) or names.QUEUE_NAME not in dig(job, "metadata.labels", {}):
        return None
    prebuilt = dig(job, "metadata.labels").get(names.PREBUILT_WORKLOAD)
    workload = server.get(WORKLOADS, prebuilt or workload_name(job))
    if workload and not owner(workload):
        return server.save(WORKLOADS, own(workload, job))
    if workload and owner(workload) == uid(job) and not deleting(workload):
        return _follow_workload(server, job, workload)
    if has_result(job):
        return None
    if (stopped := _stop(server, job)) or prebuilt or workload or dig(job, "status.active"):
        return stopped
    workload = own(workload_for(job), job)
    workload["metadata"]["finalizers"] = [names.FINALIZERS[0]]
    return server.create(WORKLOADS, workload)


def _follow_workload(server, job, workload):
    if holds(workload, "Finished"):
        return None
    if has_result(job):
        return finish(server, workload, "Succeeded" if holds(job, "Complete") else "Failed")
    if holds(workload, "Evicted") or not holds(workload, "Admitted"):
        if (stopped := _stop(server, job)) or dig(job, "status.active"):
            return stopped
        evicting = holds(workload, "Evicted") and holds(workload, "QuotaReserved")
        return evicting and _free_quota(server, workload)
    if names.STOPPING in dig(job, "metadata.annotations", {}):
        return _stop(server, job)
    # A startTime freezes the template, so that the flavor cannot be injected.
    if not job["spec"]["suspend"] or (server.name == "manager" and dig(job, "status.startTime")):
        return None
    if dig(job, FLAVOR, {"flavor": server.name}) != {"flavor": server.name}:
        return finish(server, workload, "FailedToStart")
    put(job, FLAVOR, {"flavor": server.name})
    job["spec"]["suspend"] = False
    return server.save(JOBS, job)


def finish(server, workload, reason):
    set_condition(workload, "Finished", True, reason)
    return server.save(WORKLOADS, workload)


def _stop(server, job):
    annotations = job["metadata"].setdefault("annotations", {})
    if not job["spec"]["suspend"]:
        job["spec"]["suspend"], annotations[names.STOPPING] = True, "true"
    elif annotations.pop(names.STOPPING, None):
        put(job, "status.startTime", None)
        put(job, FLAVOR, None)
    else:
        return None
    return server.save(JOBS, job)


def _free_quota(server, workload):
    set_condition(workload, "QuotaReserved", False)
    set_condition(workload, "Admitted", False)
    del workload["status"]["admission"]
    return server.save(WORKLOADS, workload)


def _reset_check(workload):
    workload["status"]["admissionChecks"] = [{"name": CHECK, "state": "Pending", "message": ""}]
