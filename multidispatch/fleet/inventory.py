"""A worker's queues and flavors."""

from typing import Any

from multidispatch.api import resources
from multidispatch.api.multikueue import Object
from multidispatch.api.permissions import WATCH, Permission, Scope
from multidispatch.api.queues import ClusterQueue, Cohort, LocalQueue, ResourceFlavor
from multidispatch.kube.informer import Informer
from multidispatch.kube.watches import Watches

PERMISSIONS = (
    Permission(Scope.WORKER, WATCH, resources.LOCAL_QUEUES),
    Permission(Scope.WORKER, WATCH, resources.CLUSTER_QUEUES),
    Permission(Scope.WORKER, WATCH, resources.RESOURCE_FLAVORS),
    Permission(Scope.WORKER, WATCH, resources.COHORTS),
    Permission(Scope.WORKER, WATCH, resources.NAMESPACES),
)


class Inventory:
    def __init__(self, watches: Watches) -> None:
        self.local_queues = watches.add(resources.LOCAL_QUEUES, LocalQueue.model_validate)
        self.cluster_queues = watches.add(resources.CLUSTER_QUEUES, ClusterQueue.model_validate)
        self.flavors = watches.add(resources.RESOURCE_FLAVORS, ResourceFlavor.model_validate)
        self.cohorts = watches.add(resources.COHORTS, Cohort.model_validate)
        self.namespaces = watches.add(resources.NAMESPACES, Object.model_validate)
        self.informers: list[Informer[Any]] = [
            self.local_queues,
            self.cluster_queues,
            self.flavors,
            self.cohorts,
            self.namespaces,
        ]

    @property
    def readable(self) -> bool:
        """The rest only sharpens an estimate, and may be forbidden."""
        return self.local_queues.current and self.cluster_queues.current
