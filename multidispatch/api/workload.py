"""Slim views of Workloads: the manager's own, and its copies on workers.

Two views are equal if what differs between them cannot change a decision.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from multidispatch.api import names
from multidispatch.api.objects import (
    JobKey,
    conditions_of,
    dig,
    digest,
    one_line,
    seconds_of,
    shared,
    true_conditions,
)
from multidispatch.api.packed import Packed
from multidispatch.api.quantity import parse_quantity
from multidispatch.api.record import NO_RECORD, Record, Source
from multidispatch.api.resources import Json

MAX_NOMINATIONS = 20
REPLACED = "WorkloadSliceReplaced"
RESULTS = ("Succeeded", "Failed")
"""The reasons for which a Workload is finished by its job's own result."""


class CheckState(StrEnum):
    PENDING = "Pending"
    READY = "Ready"
    RETRY = "Retry"
    REJECTED = "Rejected"


class Usage(NamedTuple):
    """Quota in one ClusterQueue: thousandths, by flavor and resource."""

    queue: str
    amounts: tuple[tuple[tuple[str, str], int], ...]


class Check(NamedTuple):
    name: str
    state: str
    message: str


@dataclass(frozen=True, slots=True)
class Workload:
    namespace: str
    name: str
    uid: str
    version: str = field(compare=False)
    deleting: bool
    job: JobKey
    job_uids: tuple[str, ...]
    created: float
    spec_digest: str
    counts: tuple[tuple[str, int], ...]
    priority: int | None
    """None unless it comes from a WorkloadPriorityClass, which is when it can change."""
    elastic: bool
    replaces: bool
    replica: int
    active: bool
    cluster_queue: str
    reserved_at: float | None
    """When it got quota, or None if it holds none."""
    evicted: str | None
    """Kueue's message, while an eviction is under way."""
    finished: str | None
    """The reason it is finished."""
    finished_at: float
    checks: tuple[Check, ...]
    nominated: tuple[str, ...]
    cluster_name: str | None
    record: Record
    released_from: str | None
    packed: Packed = field(compare=False)

    @classmethod
    def of(cls, raw: Json) -> "Workload":
        metadata, status = raw["metadata"], raw.get("status", {})
        annotations, true = metadata.get("annotations", {}), true_conditions(raw)
        reserved, checks = true.get("QuotaReserved"), status.get("admissionChecks", ())
        return cls(
            namespace=shared(metadata["namespace"]),
            name=metadata["name"],
            uid=metadata["uid"],
            version=metadata["resourceVersion"],
            deleting="deletionTimestamp" in metadata,
            job=owner_of(raw) or JobKey("", metadata["namespace"], metadata["name"]),
            job_uids=tuple(owner["uid"] for owner in metadata.get("ownerReferences", ())),
            created=seconds_of(metadata.get("creationTimestamp")),
            spec_digest=_spec_digest(raw["spec"]),
            counts=_counts(raw["spec"]),
            priority=raw["spec"].get("priority")
            if dig(raw, "spec.priorityClassRef.kind") == "WorkloadPriorityClass"
            else None,
            elastic=annotations.get(names.ELASTIC) == "true",
            replaces=names.REPLACES in annotations,
            replica=int(index) if (index := annotations.get(names.REPLICA_INDEX, "")).isdecimal() else 0,
            active=raw["spec"].get("active", True),
            cluster_queue=shared(dig(status, "admission.clusterQueue", "")),
            reserved_at=seconds_of(reserved["lastTransitionTime"]) if reserved else None,
            evicted=one_line(true["Evicted"]["message"]) if "Evicted" in true else None,
            finished=dig(true, "Finished.reason"),
            finished_at=seconds_of(dig(true, "Finished.lastTransitionTime")),
            checks=shared(tuple(Check(one["name"], one["state"], one["message"]) for one in checks)),
            nominated=tuple(map(shared, status.get("nominatedClusterNames", ()))),
            cluster_name=status.get("clusterName"),
            record=Record.decode(annotations.get(names.RECORD)) or NO_RECORD,
            released_from=annotations.get(names.RELEASE),
            packed=Packed.of(raw),
        )

    @property
    def may_run(self) -> bool:
        """Whether the manager's Kueue currently grants it the right to run."""
        wanted = self.active and not self.deleting and not self.finished
        return wanted and self.reserved_at is not None and self.evicted is None

    @property
    def clusters(self) -> set[str]:
        """Every cluster that it names."""
        recorded = self.record.run.cluster if self.record.run else None
        return set(filter(None, (*self.nominated, self.cluster_name, recorded, self.record.offered_again)))

    def check(self, name: str) -> Check:
        return next((check for check in self.checks if check.name == name), Check(name, "", ""))


@dataclass(frozen=True, slots=True)
class Copy:
    namespace: str
    name: str
    uid: str
    version: str = field(compare=False)
    created: float
    deleting: bool
    finalizers: tuple[str, ...]
    job: JobKey
    source: Source | None
    """None on a copy that Kueue's own MultiKueue made."""
    owners: tuple[str, ...]
    counts: tuple[tuple[str, int], ...]
    priority: int | None
    replaces: bool
    active: bool
    admitted: bool
    admitted_at: float
    finished: str | None
    trouble: str | None
    """What the worker did to stop it, in the worker's words."""
    waiting_for: str | None
    """Why the worker has not admitted it, once the worker has said."""
    usage: Usage | None
    """The quota that it holds."""
    blocked_at: float
    """Since when its closed gate has kept it from preempting. 0 if it does not."""
    gate_opened_at: float
    placed_pod_sets: tuple[str, ...]
    """The pod sets that the worker gave a topology assignment."""
    packed: Packed = field(compare=False)

    @classmethod
    def of(cls, raw: Json, job: JobKey, source: Source | None) -> "Copy":
        metadata, true = raw["metadata"], true_conditions(raw)
        assignments = dig(raw, "status.admission.podSetAssignments", ())
        return cls(
            namespace=shared(metadata["namespace"]),
            name=metadata["name"],
            uid=metadata["uid"],
            version=metadata["resourceVersion"],
            created=seconds_of(metadata["creationTimestamp"]),
            deleting="deletionTimestamp" in metadata,
            finalizers=tuple(metadata.get("finalizers", ())),
            job=job,
            source=source,
            owners=tuple(owner["name"] for owner in metadata.get("ownerReferences", ())),
            active=raw["spec"].get("active", True),
            counts=_counts(raw["spec"]),
            priority=raw["spec"].get("priority"),
            replaces=names.REPLACES in metadata.get("annotations", {}),
            admitted="Admitted" in true,
            admitted_at=seconds_of(dig(true, "Admitted.lastTransitionTime")),
            finished=dig(true, "Finished.reason"),
            trouble=_trouble(raw, true),
            waiting_for=_waiting_for(raw, true),
            usage=_usage(raw) if "QuotaReserved" in true and "Finished" not in true else None,
            blocked_at=seconds_of(dig(true, "BlockedOnPreemptionGates.lastTransitionTime")),
            gate_opened_at=_gate_opened_at(raw),
            placed_pod_sets=tuple(one["name"] for one in assignments if "topologyAssignment" in one),
            packed=Packed.of(raw),
        )

    @property
    def preempting(self) -> bool:
        return "Pending the preemption" in (self.waiting_for or "")

    @property
    def declined(self) -> bool:
        return self.waiting_for is not None and self.usage is None and not self.preempting

    @property
    def source_id(self) -> str:
        """What it is a copy of: a Workload's UID, or just its name if Kueue made the copy."""
        return self.source.uid if self.source else self.name


def owner_of(raw: Json) -> JobKey | None:
    """The job that a Workload belongs to, found the way Kueue finds it."""
    metadata = raw["metadata"]
    namespace, annotations = metadata["namespace"], metadata.get("annotations", {})
    if names.OWNER_GVK in annotations and names.OWNER_NAME in annotations:
        api_version, _, kind = annotations[names.OWNER_GVK].partition(", Kind=")
        return JobKey.of(api_version.lstrip("/"), kind, namespace, annotations[names.OWNER_NAME])
    if annotations.get(names.IS_GROUP_WORKLOAD) == "true":
        return JobKey.of_pod_group(namespace, metadata["name"])
    if owners := metadata.get("ownerReferences"):
        owner = next((owner for owner in owners if owner.get("controller")), owners[0])
        return JobKey.of(owner["apiVersion"], owner["kind"], namespace, owner["name"])
    return None


def _spec_digest(spec: Json) -> str:
    essentials = [spec.get(key) for key in ("podSets", "queueName", "maximumExecutionTimeSeconds")]
    return digest(essentials)


def _counts(spec: Json) -> tuple[tuple[str, int], ...]:
    return shared(tuple((pod_set["name"], int(pod_set.get("count", 1))) for pod_set in spec["podSets"]))


def _usage(raw: Json) -> Usage:
    amounts: defaultdict[tuple[str, str], int] = defaultdict(int)
    for pod_set in dig(raw, "status.admission.podSetAssignments", ()):
        for resource, flavor in pod_set.get("flavors", {}).items():
            amounts[flavor, resource] += parse_quantity(pod_set.get("resourceUsage", {}).get(resource, 0))
    return shared(Usage(dig(raw, "status.admission.clusterQueue", ""), tuple(amounts.items())))


def _gate_opened_at(raw: Json) -> float:
    gates = (gate for gate in dig(raw, "status.preemptionGates", ()) if gate["name"] == names.MULTIKUEUE)
    return next((seconds_of(gate["lastTransitionTime"]) for gate in gates if gate["position"] == "Open"), 0.0)


def _trouble(raw: Json, true: dict[str, Json]) -> str | None:
    finished = true.get("Finished")
    if finished and finished["reason"] in (*RESULTS, REPLACED):
        return None
    if condition := finished or true.get("Evicted"):
        return one_line(f"{condition['reason']}: {condition['message']}")
    return None if raw["spec"].get("active", True) else "the Workload was deactivated"


def _waiting_for(raw: Json, true: dict[str, Json]) -> str | None:
    if "Admitted" in true:
        return None
    if "QuotaReserved" not in true:
        message = dig(conditions_of(raw), "QuotaReserved.message")
        return shared(one_line(message)) if message else None
    checks = [check for check in dig(raw, "status.admissionChecks", ()) if check["state"] != CheckState.READY]
    waits = [f"admission check {check['name']} is {check['state']} {check['message']}" for check in checks]
    return one_line("; ".join(["quota is reserved", *waits]))
