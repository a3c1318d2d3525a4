"""The leader's caches of the manager cluster."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from multidispatch.api import resources
from multidispatch.api.multikueue import (
    AdmissionCheck,
    ClusterProfile,
    KubeconfigSecret,
    MultiKueueCluster,
    MultiKueueConfig,
    Object,
)
from multidispatch.api.permissions import EACH_KIND, WATCH, Permission, Scope
from multidispatch.api.settings import Settings
from multidispatch.api.workload import Workload
from multidispatch.fleet.index import MANAGER, Index, Placed
from multidispatch.fleet.policies import Policies
from multidispatch.fleet.references import References
from multidispatch.fleet.wiring import Wiring
from multidispatch.kinds.base import Kind
from multidispatch.kinds.job import Job
from multidispatch.kube.informer import Informer
from multidispatch.kube.watches import Watches

PERMISSIONS = (
    Permission(Scope.MANAGER, WATCH, resources.MULTIKUEUE_CONFIGS),
    Permission(Scope.MANAGER, WATCH, resources.MULTIKUEUE_CLUSTERS),
    Permission(Scope.MANAGER, WATCH, resources.WORKLOADS),
    Permission(Scope.MANAGER, WATCH, resources.NAMESPACES),
    Permission(Scope.MANAGER, WATCH, EACH_KIND),
    Permission(Scope.OWN_NAMESPACE, WATCH, resources.SECRETS),
    Permission(Scope.OWN_NAMESPACE, WATCH, resources.CLUSTER_PROFILES),
)


class Manager:
    def __init__(
        self, watches: Watches, wiring: Wiring, settings: Settings, kinds: Mapping[str, Kind]
    ) -> None:
        self.watches = watches
        self.client = watches.client
        self.wiring = wiring
        self.kinds = kinds
        self.workloads_by_job: Index[Workload] = Index()
        self.jobs_by_key: Index[Job] = Index()

        namespace = settings.namespace
        self.configs = watches.add(resources.MULTIKUEUE_CONFIGS, MultiKueueConfig.model_validate)
        self.clusters = watches.add(resources.MULTIKUEUE_CLUSTERS, MultiKueueCluster.model_validate)
        self.secrets = watches.add(resources.SECRETS, KubeconfigSecret.of, namespace=namespace)
        self.profiles = watches.add(
            resources.CLUSTER_PROFILES, ClusterProfile.model_validate, namespace=namespace
        )
        self.workloads = self.workloads_by_job.follow(MANAGER, watches.add(resources.WORKLOADS, Workload.of))
        self.placed = Placed(self.workloads)
        self.namespaces = watches.add(resources.NAMESPACES, Object.model_validate)
        self.policies = Policies(watches, self.configs, self.clusters, settings.default_policy)
        self.references = References(watches, kinds.values())
        self.jobs = {
            name: self.jobs_by_key.follow(
                MANAGER, watches.add(kind.resource, partial(Job.of, kind), selector=kind.selector)
            )
            for name, kind in kinds.items()
        }

    @property
    def synced(self) -> bool:
        required: list[Informer[Any]] = [
            self.configs,
            self.clusters,
            self.secrets,
            self.workloads,
            self.namespaces,
        ]
        optional: list[Informer[Any]] = [self.profiles, self.policies.informer, *self.jobs.values()]
        return all(informer.synced.is_set() for informer in required) and all(
            map(self.watches.settled, optional)
        )

    def knows(self, kind: str) -> bool:
        """Whether the cache of this kind can be believed when it lacks a job."""
        informer = self.jobs.get(kind)
        return informer is None or informer.synced.is_set() or self.watches.absent(informer)

    def shadow_of(self, job: Job) -> Job | None:
        informer = self.jobs.get(self.kinds[job.key.kind].shadow)
        shadow = informer.get(job.name, job.key.namespace) if informer else None
        return shadow if shadow and shadow.parent_uid == job.uid and not shadow.problem else None

    def is_shadow(self, job: Job) -> bool:
        owners = (
            self.jobs[name].get(job.name, job.key.namespace)
            for name, kind in self.kinds.items()
            if kind.shadow == job.key.kind
        )
        return any(owner and owner.uid == job.parent_uid for owner in owners)

    def config_of(self, check: AdmissionCheck) -> MultiKueueConfig | None:
        return self.configs.get(check.config_name or "")
