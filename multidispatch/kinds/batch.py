"""batch/v1 Jobs, whose status the API server validates more strictly than any other kind's."""

from collections.abc import Mapping

from multidispatch.api import names
from multidispatch.api.objects import dig, put, timestamp, true_conditions, with_condition
from multidispatch.api.resources import JOBS, Json
from multidispatch.kinds.base import Kind

_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_ALMOST_TERMINAL = ("FailureTarget", "SuccessCriteriaMet")
_COMPLETIONS_FOLLOW = "kueue.x-k8s.io/job-completions-equal-parallelism"


class BatchJob(Kind):
    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        spec, pod_set = copy["spec"], workload["spec"]["podSets"][0]
        template_labels = dig(spec, "template.metadata.labels", {})
        if spec.get("manualSelector"):
            # Kueue leaves these out of the pod set, but the user's selector may rely on them.
            wanted = dig(spec, "selector.matchLabels", {})
            put(spec, "template.metadata.labels", template_labels | wanted)
        else:
            # The API server made these from the manager's UID; the worker's will make its own.
            spec.pop("selector", None)
            for label in (*_UID_LABELS, *_NAME_LABELS):
                template_labels.pop(label, None)
                copy["metadata"]["labels"].pop(label, None)
        if "minCount" in pod_set:  # Partial admission on the manager shrinks the Job.
            spec["parallelism"] = pod_set["count"]
            if copy["metadata"]["annotations"].get(_COMPLETIONS_FOLLOW, "").lower() == "true":
                spec["completions"] = pod_set["count"]
        return copy

    def resize(self, copy: Json, job: Json, counts: Mapping[str, int]) -> None:
        spec = copy["spec"]
        if job["spec"].get("completions") != spec.get("completions"):
            spec["completions"] = counts["main"]  # Kubernetes lets it change only together with parallelism.
        spec["parallelism"] = counts["main"]

    def pod_selector(self, job: Json) -> dict[str, str]:
        # The label with the Job's name comes only with a generated selector.
        manual = job["spec"].get("manualSelector")
        return dict(dig(job, "spec.selector.matchLabels", {})) if manual else super().pod_selector(job)

    def has_started(self, job: Json) -> bool:
        # A ResourceQuota or an admission policy may accept the Job and refuse all of its Pods.
        had_pods = any(
            dig(job, f"status.{count}") for count in ("active", "succeeded", "failed", "terminating")
        )
        return had_pods or job["spec"].get("parallelism") == 0

    def mirrored(self, local: Json, remote: Json, now: float) -> Json:
        stored: Json = local.get("status", {})
        status: Json = remote.get("status", {})
        finished = self.result(remote) is not None
        if not finished:
            if "startTime" not in status or _is_passing(remote):
                return stored
            if self.is_suspended(local) and names.STOPPING not in dig(local, "metadata.annotations", {}):
                # A startTime would freeze the template, which Kueue must edit to unsuspend the Job.
                return _marked_suspended(local, now)
            # These cannot be withdrawn, yet this run may still be evicted before it ends.
            conditions = [one for one in status.get("conditions", ()) if one["type"] not in _ALMOST_TERMINAL]
            put(status, "conditions", conditions or None)
            if status.get("succeeded", 0) < stored.get("succeeded", 0):
                # Kueue gave back quota for these, and refuses to take it again while the Workload holds any.
                for key in ("completedIndexes", "failedIndexes"):
                    put(status, key, stored.get(key))
        # A later run starts from nothing, but the API server refuses to let these go back.
        for counter in ("succeeded", "failed"):
            put(status, counter, max(status.get(counter, 0), stored.get(counter, 0)) or None)
        status["startTime"] = stored.get("startTime") or status.get("startTime") or timestamp(now)
        if "completionTime" in status:  # The clocks of two workers may disagree.
            status["completionTime"] = max(status["completionTime"], status["startTime"])
        return status

    def idle(self, job: Json, now: float) -> Json:
        status = _marked_suspended(job, now) if self.is_suspended(job) else job.get("status", {})
        gone = ("active", "ready", "terminating", "uncountedTerminatedPods")
        return {key: value for key, value in status.items() if key not in gone}


def _is_passing(job: Json) -> bool:
    """Whether the Job controller is between two writes, so that mirroring this status would be wasted."""
    status, true = job["status"], true_conditions(job)
    ending = any(name in true for name in _ALMOST_TERMINAL)
    quiet = not status.get("active") and not status.get("terminating")
    return quiet and (ending or bool(status.get("uncountedTerminatedPods")))


def _marked_suspended(job: Json, now: float) -> Json:
    """From Kubernetes 1.36, a suspended Job's template can be edited only with this condition."""
    status: Json = job.get("status", {})
    if "Suspended" in true_conditions(job):
        return status
    suspended = {"type": "Suspended", "status": "True", "reason": "JobSuspended", "message": "Job suspended"}
    return status | {"conditions": with_condition(status.get("conditions", []), suspended, now)}


JOB = BatchJob(
    JOBS,
    operator="kubernetes.io/job-controller",
    pod_templates={"main": "spec.template"},
    active_counts=("status.active",),
    self_deletion=("spec.ttlSecondsAfterFinished",),
    pod_label="batch.kubernetes.io/job-name",
)
