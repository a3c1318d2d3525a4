"""What a job needs from a worker's quota and nodes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from multidispatch.api.objects import dig
from multidispatch.api.quantity import parse_quantity
from multidispatch.api.queues import ResourceFlavor, Toleration
from multidispatch.api.resources import Json
from multidispatch.api.selectors import satisfies

Term = tuple[tuple[str, str, tuple[str, ...]], ...]
"""Tests of node labels that must all pass: key, operator and values."""


class PodSet(NamedTuple):
    pods: int
    amounts: tuple[tuple[str, int], ...]
    """For all of its Pods together, in thousandths."""
    node_terms: tuple[Term, ...] = ((),)
    """A node must satisfy one of these."""
    tolerations: tuple[Toleration, ...] = ()

    def accepts(self, flavor: ResourceFlavor) -> bool:
        tolerations = (*self.tolerations, *flavor.tolerations)
        blocking = (taint for taint in flavor.taints if taint.effect != "PreferNoSchedule")
        tolerated = all(any(one.tolerates(taint) for one in tolerations) for taint in blocking)
        return tolerated and any(_allows(term, flavor.node_labels) for term in self.node_terms)


class Demand(NamedTuple):
    """Jobs with equal demands get equal estimates, which is what makes estimates cheap to cache."""

    namespace: str
    queue: str
    pod_sets: tuple[PodSet, ...]

    @classmethod
    def of(cls, workload: Json, replicas: int = 1) -> "Demand":
        """The amounts are those that the manager's Kueue worked out when it reserved quota."""
        assigned = {one["name"]: one for one in dig(workload, "status.admission.podSetAssignments", ())}
        pod_sets = (
            _pod_set(one, assigned.get(one["name"], {}), replicas) for one in workload["spec"]["podSets"]
        )
        return cls(workload["metadata"]["namespace"], workload["spec"].get("queueName", ""), tuple(pod_sets))


def _pod_set(pod_set: Json, assignment: Json, replicas: int) -> PodSet:
    spec, usage = dig(pod_set, "template.spec", {}), assignment.get("resourceUsage", {})
    amounts = ((name, parse_quantity(amount) * replicas) for name, amount in usage.items() if name != "pods")
    selector = tuple((key, "In", (value,)) for key, value in spec.get("nodeSelector", {}).items())
    required = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
    return PodSet(
        pods=dig(assignment, "count", pod_set.get("count", 1)) * replicas,
        amounts=tuple(item for item in amounts if item[1]),
        node_terms=tuple(
            selector + _term(term.get("matchExpressions", ())) for term in dig(spec, required) or [{}]
        ),
        tolerations=tuple(map(Toleration.model_validate, spec.get("tolerations", ()))),
    )


def _term(expressions: Iterable[Json]) -> Term:
    return tuple((one["key"], one["operator"], tuple(one.get("values", ()))) for one in expressions)


def _allows(term: Term, labels: Mapping[str, str]) -> bool:
    """A flavor says nothing about labels that it does not have, so those tests pass."""
    return all(_passes(labels, *test) for test in term if test[0] in labels)


def _passes(labels: Mapping[str, str], key: str, operator: str, values: tuple[str, ...]) -> bool:
    if operator not in ("Gt", "Lt"):
        return satisfies(labels, key, operator, values)
    try:
        difference = int(labels[key]) - int(values[0])
    except (IndexError, ValueError):
        return False
    return difference > 0 if operator == "Gt" else difference < 0
