"""Kueue's queues and flavors, as far as we read them. Amounts are thousandths."""

from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator

from multidispatch.api.model import Model
from multidispatch.api.multikueue import Object, at
from multidispatch.api.quantity import parse_quantity
from multidispatch.api.selectors import LabelSelector

Amount = Annotated[int, BeforeValidator(parse_quantity)]
Slot = tuple[str, str]
"""A flavor and a resource."""


class CheckRule(Model):
    name: str
    on_flavors: tuple[str, ...] = ()


class Quota(Model):
    name: str
    nominal_quota: Amount = 0
    borrowing_limit: Amount | None = None
    lending_limit: Amount | None = None


class FlavorQuotas(Model):
    name: str
    resources: tuple[Quota, ...] = ()


class ResourceGroup(Model):
    covered_resources: tuple[str, ...]
    flavors: tuple[FlavorQuotas, ...]


class QuotaHolder(Object):
    resource_groups: tuple[ResourceGroup, ...] = at("spec.resourceGroups", ())
    parent: str = ""

    @cached_property
    def quotas(self) -> dict[Slot, Quota]:
        flavors = (flavor for group in self.resource_groups for flavor in group.flavors)
        return {(flavor.name, quota.name): quota for flavor in flavors for quota in flavor.resources}


class Cohort(QuotaHolder):
    parent: str = at("spec.parentName", "")


class ClusterQueue(QuotaHolder):
    parent: str = at("spec.cohortName", "")
    checks: tuple[CheckRule, ...] = at("spec.admissionChecksStrategy.admissionChecks", ())
    namespace_selector: LabelSelector | None = at("spec.namespaceSelector")
    stop_policy: str = at("spec.stopPolicy", "None")
    queueing_strategy: str = at("spec.queueingStrategy", "")
    preempts_own: str = at("spec.preemption.withinClusterQueue", "Never")
    preempts_borrowers: str = at("spec.preemption.reclaimWithinCohort", "Never")
    pending: int = at("status.pendingWorkloads", 0)
    reservations: list[dict[str, Any]] = at("status.flavorsReservation", [])

    @property
    def flavor_names(self) -> set[str]:
        return {flavor for flavor, _ in self.quotas}

    @property
    def preempts(self) -> bool:
        return self.preempts_own != "Never" or (self.preempts_borrowers != "Never" and bool(self.parent))

    @cached_property
    def reserved(self) -> dict[Slot, int]:
        return {
            (flavor["name"], resource["name"]): parse_quantity(resource.get("total", 0))
            for flavor in self.reservations
            for resource in flavor["resources"]
        }

    def model_post_init(self, context: Any) -> None:
        _ = self.reserved  # So that a malformed status fails here, in the informer, and not in placement.


class LocalQueue(Object):
    cluster_queue: str = at("spec.clusterQueue", "")
    stop_policy: str = at("spec.stopPolicy", "None")


class Taint(Model):
    key: str
    value: str = ""
    effect: str


class Toleration(Model):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        applies = self.key in ("", taint.key) and self.effect in ("", taint.effect)
        return applies and (self.operator != "Equal" or self.value == taint.value)


class ResourceFlavor(Object):
    node_labels: dict[str, str] = at("spec.nodeLabels", {})
    taints: tuple[Taint, ...] = at("spec.nodeTaints", ())
    tolerations: tuple[Toleration, ...] = at("spec.tolerations", ())
