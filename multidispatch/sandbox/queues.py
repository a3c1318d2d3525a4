"""Builders for Kueue's objects, and the queues that a ready-made sandbox has."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from multidispatch.api import names
from multidispatch.api.objects import true_conditions
from multidispatch.api.resources import (
    ADMISSION_CHECKS,
    CLUSTER_QUEUES,
    LOCAL_QUEUES,
    MULTIKUEUE_CLUSTERS,
    MULTIKUEUE_CONFIGS,
    RESOURCE_FLAVORS,
    SECRETS,
    Json,
)
from multidispatch.sandbox.control_plane import ControlPlane
from multidispatch.sandbox.files import base64_text
from multidispatch.sandbox.kueue import NAMESPACE

QUEUE = "user-queue"
CHECK = "multikueue"
WORKER_CPUS = 4
GIB_PER_CPU = 4
POOL_LABEL = "sandbox.multidispatch.dev/pool"

_RESOURCES = {
    resource.kind: resource
    for resource in (
        ADMISSION_CHECKS,
        CLUSTER_QUEUES,
        LOCAL_QUEUES,
        MULTIKUEUE_CLUSTERS,
        MULTIKUEUE_CONFIGS,
        RESOURCE_FLAVORS,
        SECRETS,
    )
}


def resource_flavor(name: str, node_labels: Mapping[str, str] | None = None) -> Json:
    return RESOURCE_FLAVORS.new(name, spec={"nodeLabels": dict(node_labels or {})})


def cluster_queue(
    name: str, flavor: str, quota: Mapping[str, int | str], *, checks: Sequence[str] = (), **spec: object
) -> Json:
    """`quota` is like {"cpu": 4, "memory": "16Gi"}. Further keywords are fields of the spec."""
    resources = [{"name": resource, "nominalQuota": str(amount)} for resource, amount in quota.items()]
    group = {"coveredResources": list(quota), "flavors": [{"name": flavor, "resources": resources}]}
    if checks:
        spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": check} for check in checks]}
    return CLUSTER_QUEUES.new(name, spec={"namespaceSelector": {}, "resourceGroups": [group], **spec})


def local_queue(name: str, namespace: str, cluster_queue: str) -> Json:
    return LOCAL_QUEUES.new(name, namespace, spec={"clusterQueue": cluster_queue})


def admission_check(name: str, config: str, controller_name: str = names.MULTIKUEUE) -> Json:
    parameters = {"apiGroup": MULTIKUEUE_CONFIGS.group, "kind": MULTIKUEUE_CONFIGS.kind, "name": config}
    return ADMISSION_CHECKS.new(name, spec={"controllerName": controller_name, "parameters": parameters})


def multikueue_config(name: str, clusters: Iterable[str]) -> Json:
    return MULTIKUEUE_CONFIGS.new(name, spec={"clusters": list(clusters)})


def multikueue_cluster(name: str, secret: str) -> Json:
    source = {"kubeConfig": {"locationType": "Secret", "location": secret}}
    return MULTIKUEUE_CLUSTERS.new(name, spec={"clusterSource": source})


def kubeconfig_secret(name: str, kubeconfig: str, namespace: str = NAMESPACE) -> Json:
    return SECRETS.new(name, namespace, data={"kubeconfig": base64_text(kubeconfig.encode())})


async def apply_all(cluster: ControlPlane, *objects: Json) -> None:
    """Creates or updates objects made by the builders above."""
    for body in objects:
        await cluster.client.apply(_RESOURCES[body["kind"]], body, manager="sandbox")


async def add_worker_queue(worker: ControlPlane) -> None:
    await apply_all(worker, *_queue_objects(worker.name, WORKER_CPUS))
    await worker.processes["kueue"].wait_until("activate its queue", partial(queue_is_active, worker))


async def add_manager_queue(manager: ControlPlane, workers: Sequence[ControlPlane]) -> None:
    """The queue becomes active only once a controller answers its check."""
    for worker in workers:
        secret = f"{worker.name}-kubeconfig"
        kubeconfig = worker.kubeconfig_for(worker.tokens["multidispatch"])
        await apply_all(
            manager, kubeconfig_secret(secret, kubeconfig), multikueue_cluster(worker.name, secret)
        )
    await apply_all(
        manager,
        multikueue_config("workers", (worker.name for worker in workers)),
        admission_check(CHECK, "workers"),
        *_queue_objects(manager.name, WORKER_CPUS * len(workers), checks=[CHECK]),
    )


async def queue_is_active(cluster: ControlPlane) -> bool:
    return "Active" in true_conditions(await cluster.client.get(LOCAL_QUEUES, QUEUE, "default"))


def _queue_objects(cluster: str, cpus: int, checks: Sequence[str] = ()) -> list[Json]:
    """As in a real fleet, only the LocalQueue's name is the same from one cluster to the next."""
    flavor, queue = f"{cluster}-flavor", f"{cluster}-queue"
    return [
        resource_flavor(flavor, {POOL_LABEL: cluster}),
        cluster_queue(queue, flavor, {"cpu": cpus, "memory": f"{cpus * GIB_PER_CPU}Gi"}, checks=checks),
        local_queue(QUEUE, "default", queue),
    ]
