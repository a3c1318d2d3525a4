"""The manager's objects that say what the fleet should look like, read once for all tests."""

import asyncio
from dataclasses import dataclass

from multidispatch.api import resources
from multidispatch.api.multikueue import AdmissionCheck, MultiKueueCluster, MultiKueueConfig, Object
from multidispatch.api.policy import DispatchPolicy, PolicySpec
from multidispatch.api.queues import ClusterQueue, LocalQueue
from multidispatch.cli.admin.lookup import list_clusters
from multidispatch.cli.connect import Caller
from multidispatch.kube.watches import Discovery
from multidispatch.overview.checks import dispatching_checks
from multidispatch.overview.clusters import ClusterRow, cluster_row


@dataclass(frozen=True)
class Layout:
    discovery: Discovery
    checks: list[AdmissionCheck]
    """Those under test."""
    dispatching: set[str]
    configs: dict[str, MultiKueueConfig]
    policies: dict[str, DispatchPolicy]
    clusters: dict[str, MultiKueueCluster]
    reports: dict[str, ClusterRow]
    cluster_queues: list[ClusterQueue]
    local_queues: list[LocalQueue]
    namespace_labels: dict[str, dict[str, str]]

    @classmethod
    async def read(cls, caller: Caller, discovery: Discovery, checks: list[AdmissionCheck]) -> "Layout":
        needed = (
            resources.ADMISSION_CHECKS,
            resources.MULTIKUEUE_CONFIGS,
            resources.CLUSTER_QUEUES,
            resources.LOCAL_QUEUES,
        )
        optional = (resources.DISPATCH_POLICIES, resources.WORKER_STATUSES, resources.NAMESPACES)
        all_checks, configs, cluster_queues, local_queues = [
            await caller.client.list_all(one) for one in needed
        ]
        policies, reports, namespaces = await asyncio.gather(*map(caller.list_if_allowed, optional))
        return cls(
            discovery=discovery,
            checks=checks,
            dispatching={check.name for check in dispatching_checks(all_checks)},
            configs={one.name: one for one in map(MultiKueueConfig.model_validate, configs)},
            policies={one.name: one for one in map(DispatchPolicy.of, policies or ())},
            clusters=await list_clusters(caller),
            reports={one.name: one for one in map(cluster_row, reports or ())},
            cluster_queues=[ClusterQueue.model_validate(raw) for raw in cluster_queues],
            local_queues=[LocalQueue.model_validate(raw) for raw in local_queues],
            namespace_labels={
                one.name: one.metadata.labels for one in map(Object.model_validate, namespaces or ())
            },
        )

    def policy_of(self, check: AdmissionCheck) -> PolicySpec:
        policy = self.policies.get(check.config_name or "")
        return policy.spec if policy else PolicySpec()

    def pool_of(self, check: AdmissionCheck) -> list[str]:
        config, selector = self.configs.get(check.config_name or ""), self.policy_of(check).cluster_selector
        selected = (
            name for name, one in self.clusters.items() if selector and selector.matches(one.metadata.labels)
        )
        return list(dict.fromkeys((*config.clusters, *selected))) if config else []

    def cluster_queues_of(self, check: AdmissionCheck) -> list[ClusterQueue]:
        return [
            queue for queue in self.cluster_queues if any(rule.name == check.name for rule in queue.checks)
        ]

    def local_queues_of(self, check: AdmissionCheck) -> list[LocalQueue]:
        behind = {queue.name for queue in self.cluster_queues_of(check)}
        return [queue for queue in self.local_queues if queue.cluster_queue in behind]

    def checks_using(self, cluster: str) -> list[AdmissionCheck]:
        return [check for check in self.checks if cluster in self.pool_of(check)]

    def may_use(self, check: AdmissionCheck, namespace: str, cluster: MultiKueueCluster) -> bool:
        access, labels = self.policy_of(check).access, self.namespace_labels.get(namespace, {})
        return not access or any(
            rule.namespaces.matches(namespace, labels)
            and rule.clusters.matches(cluster.name, cluster.metadata.labels)
            for rule in access
        )
