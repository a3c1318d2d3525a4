"""What a request needs from RBAC. A module that makes requests lists its needs as PERMISSIONS."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from multidispatch.api.resources import CLUSTER_ROLE_BINDINGS, RBAC, ROLE_BINDINGS, Json, Resource

WATCH = "list watch"
READ = "get list watch"

EACH_KIND = Resource("", "", "<each kind of job>")
EACH_REFERENCE = Resource("", "", "<each resource that a kind refers to>")


class Scope(Enum):
    MANAGER = auto()
    OWN_NAMESPACE = auto()
    """The controller's namespace on the manager."""
    MANAGER_NAMESPACES = auto()
    """Those namespaces of the manager that an admin chooses."""
    WORKER = auto()
    WORKER_NAMESPACES = auto()
    """Those namespaces of a worker in which jobs run."""


class Feature(Enum):
    """All but the first are opt-in, and so are their permissions."""

    CORE = "core"
    POD_KINDS = "pod-kinds"
    LOGS = "logs"
    NAMESPACES = "follow-namespaces"
    CONFIG_MAPS = "follow-configmaps"
    SECRETS = "follow-secrets"


class Permission(NamedTuple):
    scope: Scope
    verbs: str
    """Separated by spaces."""
    resource: Resource
    subresource: str = ""
    feature: Feature = Feature.CORE


def rules_of(permissions: Iterable[Permission]) -> list[Json]:
    """RBAC rules in a stable order: one for each API group and set of verbs."""
    verbs: dict[tuple[str, str], set[str]] = {}
    for one in permissions:
        path = f"{one.resource.plural}/{one.subresource}".rstrip("/")
        verbs.setdefault((one.resource.group, path), set()).update(one.verbs.split())
    paths: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (group, path), allowed in sorted(verbs.items()):
        paths.setdefault((group, tuple(sorted(allowed))), []).append(path)
    return [
        {"apiGroups": [group], "resources": resources, "verbs": list(allowed)}
        for (group, allowed), resources in paths.items()
    ]


def binding_of(role: Json, account: str, account_namespace: str, namespace: str = "") -> Json:
    """Grants the role to a service account: in `namespace`, or else wherever the role applies."""
    name, namespace = role["metadata"]["name"], namespace or role["metadata"].get("namespace", "")
    return (ROLE_BINDINGS if namespace else CLUSTER_ROLE_BINDINGS).new(
        name,
        namespace,
        roleRef={"apiGroup": RBAC, "kind": role["kind"], "name": name},
        subjects=[{"kind": "ServiceAccount", "name": account, "namespace": account_namespace}],
    )
