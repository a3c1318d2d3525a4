"""Kinds that have no `managedBy`: Pods, and what makes Pods. A Deployment's Pods travel one by one.

Two things hold their Pods on the manager. Their check is never set Ready, so Kueue never admits them there.
And each Pod has a scheduling gate of ours, for the cases in which Kueue ungates it all the same.
"""

from dataclasses import dataclass

from multidispatch.api import names
from multidispatch.api.objects import JobKey, conditions_of, dig, each, put
from multidispatch.api.resources import PODS, Json, Resource
from multidispatch.kinds.base import Kind, Result

GATE = {"name": f"{names.GROUP}/runs-on-a-worker"}
MAX_REPLICAS = 1_000_000
_GROUP_NAME = "kueue.x-k8s.io/pod-group-name"
_ORIGIN_UID = "kueue.x-k8s.io/multikueue-origin-uid"


@dataclass(frozen=True)
class PodBased(Kind):
    managed_by: str = ""
    suspend: str = ""
    pod_based: bool = True
    succeeded: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    pod_specs: tuple[str, ...] = ("spec",)

    def problem(self, job: Json) -> str | None:
        if not self.claim(job):
            return None
        return (
            f"This {self.resource.kind} could run on the manager as well, because it lacks the scheduling "
            f"gate {GATE['name']}. Create it again with the queue in place and multidispatch's webhook on."
        )

    def claim(self, job: Json) -> Json:
        patch: Json = {}
        for path in self.pod_specs:
            for _, spec in each(job, path):
                if GATE not in (gates := spec.get("schedulingGates") or []):
                    put(patch, f"{path}.schedulingGates", [*gates, GATE])
        return patch

    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        for path in self.pod_specs:
            for _, spec in each(copy, path):
                put(
                    spec,
                    "schedulingGates",
                    [one for one in spec.get("schedulingGates", ()) if one != GATE] or None,
                )
        return copy


class Pod(PodBased):
    def key(self, job: Json) -> JobKey:
        metadata = job["metadata"]
        group = metadata.get("annotations", {}).get(_GROUP_NAME) or metadata.get("labels", {}).get(
            _GROUP_NAME
        )
        return JobKey.of_pod_group(metadata["namespace"], group) if group else super().key(job)

    def is_active(self, job: Json) -> bool:
        return bool(dig(job, "status.phase") == "Running")

    def result(self, job: Json) -> Result | None:
        phase = dig(job, "status.phase")
        return Result(phase) if phase in ("Succeeded", "Failed") else None

    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        # The worker's API server works these out from its own classes, and refuses values that differ.
        for computed in ("priority", "preemptionPolicy", "overhead"):
            copy["spec"].pop(computed, None)
        return copy

    def mirrored(self, local: Json, remote: Json, now: float) -> Json:
        if dig(conditions_of(remote), "PodScheduled.status") != "True" and not self.result(remote):
            # An unschedulable Pod on the manager would make the manager's autoscaler add nodes.
            gated = [one for one in dig(local, "status.conditions", ()) if one["type"] == "PodScheduled"]
            others = [one for one in dig(remote, "status.conditions", ()) if one["type"] != "PodScheduled"]
            put(remote, "status.conditions", [*gated, *others] or None)
        return super().mirrored(local, remote, now)

    def idle(self, job: Json, now: float) -> Json:
        gated = {"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}
        return {"phase": "Pending", "conditions": [gated], "qosClass": dig(job, "status.qosClass")}


class PodMaker(PodBased):
    """The object itself goes to the worker, so that the worker can replace its Pods."""

    def problem(self, job: Json) -> str | None:
        if not 0 <= dig(job, "spec.replicas", 1) <= MAX_REPLICAS:
            return f"spec.replicas must be from 0 to {MAX_REPLICAS:,}."
        return super().problem(job)

    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        # From this, the worker's Kueue derives the same Workload names as the manager's.
        copy["metadata"]["annotations"][_ORIGIN_UID] = job["metadata"]["uid"]
        return copy

    def mirrored(self, local: Json, remote: Json, now: float) -> Json:
        stored: Json = local.get("status", {})
        return stored  # Its controller on the manager would overwrite whatever we wrote.

    def pod_selector(self, job: Json) -> dict[str, str]:
        return super().pod_selector(job) or dict(dig(job, "spec.selector.matchLabels", {}))


POD = Pod(PODS, selector="kueue.x-k8s.io/managed=true")
STATEFULSET = PodMaker(
    Resource("apps/v1", "StatefulSet", "statefulsets"),
    pod_specs=("spec.template.spec",),
    forwarded=("spec.template",),
)
LEADERWORKERSET = PodMaker(
    Resource("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets"),
    pod_specs=(
        "spec.leaderWorkerTemplate.leaderTemplate.spec",
        "spec.leaderWorkerTemplate.workerTemplate.spec",
    ),
    forwarded=("spec.replicas", "spec.leaderWorkerTemplate"),
    pod_label="leaderworkerset.sigs.k8s.io/name",
    workload_per_replica=True,
)
POD_BASED = (POD, STATEFULSET, LEADERWORKERSET)
