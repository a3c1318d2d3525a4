"""The Job controller, the kubelet and the garbage collector. Each call is truthy if it wrote."""

import time

from multidispatch.api.objects import dig, put, timestamp
from multidispatch.api.resources import JOBS, PODS, WORKLOADS
from tests.model.objects import (
    JOB_NAME,
    NAMESPACE,
    clone,
    deleting,
    has_result,
    holds,
    own,
    owner,
    set_condition,
    source_of,
    uid,
)

BACKOFF_LIMIT = 1


def is_live(pod):
    """A Pod that is being deleted still runs."""
    return pod["status"]["phase"] == "Running"


def control_job(server):
    job = server.get(JOBS, JOB_NAME)
    if not job or "managedBy" in job["spec"] or not source_of(job):
        return None
    if has_result(job):
        return "ttlSecondsAfterFinished" in job["spec"] and (server.delete(JOBS, job) or True)
    pods = [pod for pod in server.all(PODS) if owner(pod) == uid(job)]
    active = [pod for pod in pods if is_live(pod) and not deleting(pod)]
    if (counted := _with_status(job, pods, len(active))) != job:
        return server.save(JOBS, counted)
    if job["spec"]["suspend"]:
        return active and server.delete(PODS, active[0])
    if deleting(job) or any(map(is_live, pods)) or PODS in server.refuses:
        return None
    pod = PODS.new(f"pod-{server.version}", NAMESPACE, status={"phase": "Running"}, runs=source_of(job))
    pod["metadata"] |= {"labels": {"batch.kubernetes.io/job-name": JOB_NAME}, "finalizers": ["kubelet"]}
    return server.create(PODS, own(pod, job))


def _with_status(job, pods, active):
    job = clone(job)
    status = job.setdefault("status", {})
    phases = [pod["status"]["phase"] for pod in pods]
    put(status, "active", active or None)
    put(status, "ready", active)
    put(status, "terminating", phases.count("Running") - active)
    for phase in ("Succeeded", "Failed"):
        put(status, phase.lower(), max(phases.count(phase), status.get(phase.lower(), 0)) or None)
    if holds(job, "SuccessCriteriaMet"):
        set_condition(job, "Complete", True)
        status["completionTime"] = timestamp(time.time())
    elif holds(job, "FailureTarget"):
        set_condition(job, "Failed", True)
    elif status.get("succeeded"):
        set_condition(job, "SuccessCriteriaMet", True)
    elif status.get("failed", 0) > BACKOFF_LIMIT:
        set_condition(job, "FailureTarget", True)
    elif job["spec"]["suspend"] or holds(job, "Suspended"):
        set_condition(job, "Suspended", job["spec"]["suspend"])
    if not job["spec"]["suspend"]:
        status.setdefault("startTime", timestamp(time.time()))
    return job


def end_pod(server, phase="Succeeded"):
    for pod in server.all(PODS):
        if is_live(pod) and not deleting(pod):
            pod["status"]["phase"] = phase
            return server.save(PODS, pod)
    return None


def reap_pod(server):
    for pod in filter(deleting, server.all(PODS)):
        pod["metadata"]["finalizers"] = []
        return server.save(PODS, pod)
    return None


def collect_garbage(server):
    job = server.get(JOBS, JOB_NAME)
    keeper = uid(job) if job and not deleting(job) else None
    dependents = [(kind, raw) for kind in (PODS, WORKLOADS) for raw in server.all(kind) if owner(raw)]
    for resource, raw in dependents:
        if owner(raw) != keeper and not deleting(raw):
            server.delete(resource, raw)
            return True
    if job and dig(job, "metadata.finalizers") and all(owner(raw) != uid(job) for _, raw in dependents):
        job["metadata"]["finalizers"] = []
        return server.save(JOBS, job)
    return None
