"""Why a real API server, or Kueue's webhook, would refuse a write. Each function yields the reasons."""

from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.workload import MAX_NOMINATIONS


def job_status_errors(old, new):
    before, after = old.get("status", {}), new.get("status", {})
    was, now = true_conditions(old), true_conditions(new)
    for counter in ("succeeded", "failed"):
        if after.get(counter, 0) < before.get(counter, 0):
            yield f"{counter} went down"
    if not new["spec"].get("suspend") and before.get("startTime") not in (None, after.get("startTime")):
        yield "startTime changed while unsuspended"
    if before.get("completionTime") not in (None, after.get("completionTime")):
        yield "completionTime changed"
    if ("completionTime" in after) != ("Complete" in now):
        yield "completionTime and Complete go together"
    if "completionTime" in after and after["completionTime"] < after.get("startTime", ""):
        yield "completionTime is before startTime"
    for name in ("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"):
        if name in was and name not in now:
            yield f"{name} was withdrawn"
    for name, needed in (("Complete", "SuccessCriteriaMet"), ("Failed", "FailureTarget")):
        if name in now and needed not in now:
            yield f"{name} needs {needed}"
    if "Complete" in now or "Failed" in now:
        if "startTime" not in after:
            yield "a finished Job needs a startTime"
        if any(after.get(key) for key in ("active", "terminating", "uncountedTerminatedPods")):
            yield "a finished Job has Pods"
    if after.get("ready", 0) > after.get("active", 0):
        yield "more Pods are ready than active"


def workload_errors(old, new):
    was, now = dig(old, "status.clusterName"), dig(new, "status.clusterName")
    nominated = dig(new, "status.nominatedClusterNames", ())
    if now and was and now != was:
        yield "clusterName changed directly"
    if now and not was and now not in dig(old, "status.nominatedClusterNames", ()):
        yield "clusterName was not nominated"
    if now and nominated:
        yield "clusterName and nominations coexist"
    if len(nominated) > MAX_NOMINATIONS:
        yield "too many nominations"
    for path in ("status.admission", "status.conditions", "spec"):
        if dig(old, path, []) != dig(new, path, []):
            yield f"{path} is Kueue's, but changed"
