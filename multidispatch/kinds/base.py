"""The base of every kind of job, with defaults that suit most custom resources."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from multidispatch.api import names
from multidispatch.api.objects import (
    JobKey,
    dig,
    each,
    kind_name,
    put,
    shared,
    true_conditions,
    with_condition,
)
from multidispatch.api.resources import Json, Resource

MAX_LABEL_LENGTH = 63
_NOT_COPIED = (f"{names.GROUP}/", names.STOPPING, names.LAST_APPLIED)
_INJECTED_BY_KUEUE = (
    "metadata.labels",
    "metadata.annotations",
    "spec.nodeSelector",
    "spec.tolerations",
    "spec.schedulingGates",
)


Lookup = Callable[[Resource, str, str], Json | None]
"""Finds a cached object on one cluster by resource, name and namespace."""


class Result(StrEnum):
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"


@dataclass(frozen=True)
class Kind:
    """Paths are dotted; `*` stands for every entry of a list or map. No method may do I/O."""

    resource: Resource
    operator: str = ""
    """The `managedBy` value that means the same as leaving it unset."""
    managed_by: str = "spec.managedBy"
    suspend: str = "spec.suspend"
    pod_templates: Mapping[str, str] = field(default_factory=dict)
    """The path of each pod set's template. Under the name `*`, each entry is named by its own key or name."""
    active_counts: tuple[str, ...] = ()
    """Paths of the counts by which Kueue sees the job as active."""
    active_condition: str = ""
    """Or the type of the condition by which it does."""
    succeeded: tuple[str, ...] = ("Succeeded", "Completed", "Complete")
    failed: tuple[str, ...] = ("Failed",)
    """With `succeeded`, the types of the conditions that end the job."""
    self_deletion: tuple[str, ...] = ()
    """Fields left out of the copy, because they would delete it before we have read its result."""
    pod_label: str = ""
    """The label on the job's Pods whose value is the job's name."""
    pod_label_value: str = "metadata.name"
    helper_pod_label: str = ""
    """A label that holds the job's name on those of its Pods that lack `pod_label`. For their logs."""
    forwarded: tuple[str, ...] = ()
    """Fields whose later edits on the manager follow the job."""
    references: tuple[Resource, ...] = ()
    """What `obstacle` may look up."""
    shadow: str = ""
    """The kind of a same-named child on the manager from which the operator there takes the job's status."""
    selector: str = ""
    """Narrows the watch on the manager."""
    pod_based: bool = False
    workload_per_replica: bool = False
    runs_on_when_finished: bool = False
    """Whether a finished copy keeps Pods running, so that it must not be retained."""

    @property
    def name(self) -> str:
        return kind_name(self.resource.api_version, self.resource.kind)

    def key(self, job: Json) -> JobKey:
        return JobKey(self.name, shared(job["metadata"]["namespace"]), job["metadata"]["name"])

    def problem(self, job: Json) -> str | None:
        """Why the job must not be dispatched, and how to fix that."""
        if dig(job, self.managed_by) == names.MULTIKUEUE:
            return None
        return (
            f"This {self.resource.kind} would run on the manager as well, because {self.managed_by} is not "
            f"{names.MULTIKUEUE}. Delete it and submit it again with that value, or with the queue in place "
            "and multidispatch's webhook on, which sets it."
        )

    def claim(self, job: Json) -> Json:
        """What the webhook merges into a new job, so that it cannot start on the manager."""
        patch: Json = {}
        if dig(job, self.managed_by) in (None, self.operator):
            put(patch, self.managed_by, names.MULTIKUEUE)
        return patch

    def obstacle(self, job: Json, on_manager: Lookup, on_worker: Lookup) -> str | None:
        """Why a worker should not be offered the job."""
        return None

    def pod_selector(self, job: Json) -> dict[str, str]:
        """Labels that find the job's Pods. Empty if there are none to go by."""
        value = dig(job, self.pod_label_value, "")
        return {self.pod_label: value} if self.pod_label and 0 < len(value) <= MAX_LABEL_LENGTH else {}

    def is_suspended(self, job: Json) -> bool:
        return bool(dig(job, self.suspend))

    def is_active(self, job: Json) -> bool:
        if self.active_condition:
            return self.active_condition in true_conditions(job)
        return any(holder.get(count) for holder, count in self._counts(job))

    def has_started(self, job: Json) -> bool:
        return not self.is_suspended(job)

    def result(self, job: Json) -> Result | None:
        true = true_conditions(job)
        if any(condition in true for condition in self.succeeded):
            return Result.SUCCEEDED
        return Result.FAILED if any(condition in true for condition in self.failed) else None

    def copy(self, job: Json, workload: Json) -> Json:
        """The job as its user wrote it, ready to be created on a worker. May change `job`."""
        copy = self.resource.new(job["metadata"]["name"], job["metadata"]["namespace"], spec=job["spec"])
        copy["metadata"] |= copied_metadata(job)
        put(copy, self.managed_by, None)
        self.keep_result(copy)
        if self.suspend:
            put(copy, self.suspend, True)
        for name, path in self.pod_templates.items():
            templates = each(copy, path)
            restore_templates(((own if name == "*" else name, one) for own, one in templates), workload)
        return copy

    def keep_result(self, job: Json) -> None:
        """Changes a copy so that it cannot delete itself."""
        for path in self.self_deletion:
            put(job, path, None)

    def resize(self, copy: Json, job: Json, counts: Mapping[str, int]) -> None:
        """Gives the copy of an elastic job this many Pods in each pod set."""

    def mirrored(self, local: Json, remote: Json, now: float) -> Json:
        """The status that the manager's job should have, given the worker's."""
        status: Json = remote.get("status") or local.get("status", {})
        return status

    def shadow_status(self, status: Json) -> Json:
        """Translates a patch to the job's status into one to its shadow's."""
        return {}

    def idle(self, job: Json, now: float) -> Json:
        """The job's status with nothing running, which lets Kueue free its quota. May change `job`."""
        for holder, count in self._counts(job):
            holder.update({key: 0 for key in (count, "ready") if key in holder})
        status: Json = job.get("status", {})
        if self.active_condition:
            stopped = {"type": self.active_condition, "status": "False", "reason": "Stopped", "message": ""}
            status["conditions"] = with_condition(status.get("conditions", []), stopped, now)
        return status

    def _counts(self, job: Json) -> list[tuple[Json, str]]:
        paths = (path.rpartition(".") for path in self.active_counts)
        return [(holder, count) for parent, _, count in paths for _, holder in each(job, parent)]


def restore_templates(templates: Iterable[tuple[str, Json]], workload: Json) -> None:
    """On admission Kueue injects the manager's flavors, which mean nothing on a worker. This undoes it."""
    originals = {pod_set["name"]: pod_set["template"] for pod_set in workload["spec"]["podSets"]}
    for name, template in templates:
        if original := originals.get(name):
            for injected in _INJECTED_BY_KUEUE:
                put(template, injected, dig(original, injected))


def copied_metadata(source: Json) -> Json:
    """The labels and annotations that follow an object to a worker."""
    metadata = source["metadata"]
    annotations = metadata.get("annotations", {})
    return {
        "labels": dict(metadata.get("labels", {})),
        "annotations": {key: value for key, value in annotations.items() if not key.startswith(_NOT_COPIED)},
    }
