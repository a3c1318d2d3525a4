"""The objects and statuses that we write."""

from multidispatch.api import names
from multidispatch.api.objects import dig, put, timestamp
from multidispatch.api.resources import WORKLOADS, Json
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Commit, Nominate, Offer, SetCheck
from multidispatch.kinds.base import MAX_LABEL_LENGTH, Kind, copied_metadata
from multidispatch.kinds.job import Job

ADMISSION_MANAGER = "kueue-admission"
_ADMISSION_CONDITIONS = (
    "QuotaReserved",
    "Admitted",
    "Evicted",
    "Preempted",
    "Requeued",
    "Finished",
    "DeactivationTarget",
    "BlockedOnPreemptionGates",
    "PodsReady",
)


def admission_status(action: Nominate | Commit | SetCheck, check: str, now: float) -> Json:
    """The Workload's status after the action, to be applied under Kueue's own field manager.

    Kueue clears `clusterName` and the nominations by leaving them out of its apply, which works only if
    nobody else owns them. Sharing its name has a price: whatever we leave out is deleted, even the quota.
    """
    workload = action.workload
    status = workload.packed.unpack().get("status", {})
    status.pop("reclaimablePods", None)
    status["conditions"] = [
        one for one in status.get("conditions", ()) if one["type"] in _ADMISSION_CONDITIONS
    ]
    match action:
        case Nominate(clusters=clusters):
            status["nominatedClusterNames"] = list(clusters)
        case SetCheck(state=state, message=message):
            _set_check(status, check, state, message, now)
        case Commit(cluster=cluster, state=state, message=message):
            _set_check(status, check, state, message, now)
            # An empty list, not an omission, also clears nominations that someone else wrote.
            status |= {"clusterName": cluster, "nominatedClusterNames": []}
            for pod_set in dig(status, "admission.podSetAssignments", ()):
                if pod_set["name"] in action.placed_pod_sets and "delayedTopologyRequest" in pod_set:
                    pod_set["delayedTopologyRequest"] = "Ready"
    body = WORKLOADS.new(workload.name, workload.namespace, status=status)
    body["metadata"] |= {"uid": workload.uid, "resourceVersion": workload.version}
    return body


def workload_copy(offer: Offer, mark: Json) -> Json:
    workload, replaces = offer.workload, offer.replaces
    raw = workload.packed.unpack()
    copy = WORKLOADS.new(workload.name, workload.namespace, spec=raw["spec"])
    copy["metadata"] |= copied_metadata(raw)
    # A worker finishes an ownerless Workload that has this label as OwnerNotFound.
    copy["metadata"]["labels"].pop(names.JOB_UID, None)
    copy["metadata"]["annotations"].pop(names.REPLACES, None)
    if replaces:
        copy["metadata"]["annotations"][names.REPLACES] = f"{workload.namespace}/{replaces}"
    put(copy, "spec.preemptionGates", [{"name": names.MULTIKUEUE}] if offer.gated else None)
    return marked(copy, mark)


def job_copy(kind: Kind, job: Job, workload: Workload, mark: Json) -> Json:
    copy = kind.copy(job.packed.unpack(), workload.packed.unpack())
    if workload.elastic:
        kind.resize(copy, job.packed.unpack(), dict(workload.counts))
    if not kind.workload_per_replica:
        prebuilt_name(copy, workload.name)
    return marked(copy, mark)


def prebuilt_name(job: Json, workload: str) -> None:
    """Names the Workload that the job is to adopt. Kueue v0.17 reads only the label."""
    job["metadata"]["annotations"][names.PREBUILT_WORKLOAD] = workload
    job["metadata"]["labels"].pop(names.PREBUILT_WORKLOAD, None)
    if len(workload) <= MAX_LABEL_LENGTH:
        job["metadata"]["labels"][names.PREBUILT_WORKLOAD] = workload


def marked(body: Json, mark: Json) -> Json:
    metadata = body.get("metadata", {})
    return body | {"metadata": metadata | {part: metadata.get(part, {}) | mark[part] for part in mark}}


def _set_check(status: Json, name: str, state: str, message: str, now: float) -> None:
    checks = status.setdefault("admissionChecks", [])
    check = next((check for check in checks if check["name"] == name), None)
    if check is None:
        checks.append(check := {"name": name})
    if check.get("state") != state:
        check["lastTransitionTime"] = timestamp(now)
    check |= {"state": state, "message": message}
