"""Kueue's queues and flavors, as far as we read them."""

from multidispatch.api.model import Model
from multidispatch.api.multikueue import Object, at


class CheckRule(Model):
    name: str
    on_flavors: tuple[str, ...] = ()


class FlavorQuotas(Model):
    name: str


class ResourceGroup(Model):
    covered_resources: tuple[str, ...]
    flavors: tuple[FlavorQuotas, ...]


class ClusterQueue(Object):
    checks: tuple[CheckRule, ...] = at("spec.admissionChecksStrategy.admissionChecks", ())
    resource_groups: tuple[ResourceGroup, ...] = at("spec.resourceGroups", ())

    @property
    def flavor_names(self) -> set[str]:
        return {flavor.name for group in self.resource_groups for flavor in group.flavors}


class LocalQueue(Object):
    cluster_queue: str = at("spec.clusterQueue", "")
