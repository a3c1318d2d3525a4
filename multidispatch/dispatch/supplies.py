"""What follows a job to its worker: a namespace and queue before the offer, and its configuration after.

A ConfigMap or Secret is owned there by the Workload of every job that uses it. So the worker's own garbage
collector removes it with the last of them, whether or not we are running.
"""

from collections.abc import Iterator
from contextlib import suppress

from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.permissions import Feature, Permission, Scope
from multidispatch.api.policy import Follow, NamespaceTemplate
from multidispatch.api.resources import (
    CONFIG_MAPS,
    LOCAL_QUEUES,
    NAMESPACES,
    SECRETS,
    WORKLOADS,
    Json,
    Resource,
)
from multidispatch.api.workload import Copy, Workload
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.ownership import Ownership
from multidispatch.kube.client import Client
from multidispatch.kube.errors import ConflictError, ForbiddenError

# The keys under which a Pod's spec can name one.
_REFERENCES = {
    "configMap": CONFIG_MAPS,
    "configMapRef": CONFIG_MAPS,
    "configMapKeyRef": CONFIG_MAPS,
    "secret": SECRETS,
    "secretRef": SECRETS,
    "secretKeyRef": SECRETS,
    "nodePublishSecretRef": SECRETS,
    "imagePullSecrets": SECRETS,
    "azureFile": SECRETS,
}
_CONTENT = ("data", "binaryData", "type", "immutable")

PERMISSIONS = (
    Permission(Scope.WORKER, "create", NAMESPACES, feature=Feature.NAMESPACES),
    Permission(Scope.WORKER, "create", LOCAL_QUEUES, feature=Feature.NAMESPACES),
    Permission(Scope.MANAGER_NAMESPACES, "get", CONFIG_MAPS, feature=Feature.CONFIG_MAPS),
    Permission(Scope.WORKER_NAMESPACES, "get create update", CONFIG_MAPS, feature=Feature.CONFIG_MAPS),
    Permission(Scope.MANAGER_NAMESPACES, "get", SECRETS, feature=Feature.SECRETS),
    Permission(Scope.WORKER_NAMESPACES, "get create update", SECRETS, feature=Feature.SECRETS),
)


async def prepare_namespace(
    connection: Connection, cluster: str, workload: Workload, template: NamespaceTemplate
) -> None:
    queue, inventory = workload.packed.unpack()["spec"]["queueName"], connection.inventory
    if not inventory.namespaces.get(workload.namespace):
        namespace = NAMESPACES.new(workload.namespace)
        namespace["metadata"] |= {"labels": template.labels, "annotations": template.annotations}
        with suppress(ConflictError):
            await inventory.namespaces.create(namespace)
    if not inventory.local_queues.get(queue, workload.namespace):
        spec = {"clusterQueue": template.cluster_queue_on(cluster)}
        with suppress(ConflictError):
            await inventory.local_queues.create(LOCAL_QUEUES.new(queue, workload.namespace, spec=spec))


async def supply(
    ownership: Ownership, worker: Client, specs: list[Json], copy: Copy, follow: Follow
) -> list[str]:
    """Returns a note for each object that the worker lacks and we may not send."""
    wanted = {CONFIG_MAPS: follow.config_maps, SECRETS: follow.secrets}
    notes = []
    for resource, name in sorted(set(referenced(specs))):
        if not wanted[resource]:
            continue
        try:
            existing = await worker.find(resource, name, copy.namespace)
        except ForbiddenError:
            notes.append(
                f"{resource.kind} {name} was not sent: the worker has not granted that for this namespace."
            )
            continue
        if existing and not ownership.supplied(existing):
            continue  # The worker has its own, which is never overwritten.
        original = await _read(ownership.manager.client, resource, name, copy.namespace)
        if isinstance(original, str):
            notes.append(f"{resource.kind} {name} was not sent: {original}.")
        else:
            await _send(ownership, worker, resource, original, existing, copy)
    return notes


def referenced(value: object, key: str = "") -> Iterator[tuple[Resource, str]]:
    if isinstance(value, list):
        for item in value:
            yield from referenced(item, key)
    elif isinstance(value, dict):
        name = value.get("secretName") or value.get("name")
        # Every cluster publishes its own certificate authority under this name.
        if key in _REFERENCES and isinstance(name, str) and name not in ("", "kube-root-ca.crt"):
            yield _REFERENCES[key], name
        for inner_key, inner in value.items():
            yield from referenced(inner, inner_key)


async def _read(manager: Client, resource: Resource, name: str, namespace: str) -> Json | str:
    """The original, or why it stays on the manager."""
    try:
        original = await manager.find(resource, name, namespace)
    except ForbiddenError:
        return f"multidispatch may not read {resource.plural} in this namespace"
    if original is None:
        return "it does not exist on the manager"
    if original.get("type") == "kubernetes.io/service-account-token":
        return "a service-account token never leaves its cluster"
    if resource is SECRETS and dig(original, "metadata.labels", {}).get(names.PROPAGATE) != "true":
        return f"it lacks the label {names.PROPAGATE}=true"
    return original


async def _send(
    ownership: Ownership,
    worker: Client,
    resource: Resource,
    original: Json,
    existing: Json | None,
    copy: Copy,
) -> None:
    content = {field: original[field] for field in _CONTENT if field in original}
    body = resource.new(original["metadata"]["name"], copy.namespace, **content)
    owner = WORKLOADS.owner(copy.name, copy.uid)
    if existing is None:
        body["metadata"] |= ownership.supply_mark | {"ownerReferences": [owner]}
        await worker.create(resource, body)
        return
    # The resourceVersion in its metadata guards against another job, and against the garbage collector.
    owners = existing["metadata"].get("ownerReferences", [])
    if owner not in owners or any(existing.get(field) != content.get(field) for field in _CONTENT):
        body["metadata"] = existing["metadata"] | {
            "ownerReferences": [*(one for one in owners if one != owner), owner]
        }
        await worker.replace(resource, body)
