"""Service accounts with chosen permissions."""

from multidispatch.api.resources import Resource
from multidispatch.kube.client import path_of
from multidispatch.sandbox.control_plane import SERVICE_ACCOUNTS

RBAC = "rbac.authorization.k8s.io"


def rule(groups, resources, verbs):
    return {"apiGroups": groups.split(","), "resources": resources.split(","), "verbs": verbs.split(",")}


async def token_of(cluster, name, namespace, seconds=3600):
    path = path_of(SERVICE_ACCOUNTS, namespace, name, "token")
    answer = await cluster.client.transport.request(
        "POST", path, body={"spec": {"expirationSeconds": seconds}}
    )
    return answer["status"]["token"]


async def account(world, cluster, *rules, name="limited", namespaced=False):
    """Returns a token for an account that may do just this."""
    objects = grant(
        f"{world.name}-{name}", (name, world.namespace), rules, world.namespace if namespaced else ""
    )
    await world.apply(cluster, SERVICE_ACCOUNTS.new(name, world.namespace), *objects)
    return await token_of(cluster, name, world.namespace)


def grant(name, account, rules, namespace=""):
    """A role and its binding, for an account given as (name, namespace)."""
    kind = "Role" if namespace else "ClusterRole"
    return (
        Resource(f"{RBAC}/v1", kind, "").new(name, namespace, rules=list(rules)),
        Resource(f"{RBAC}/v1", f"{kind}Binding", "").new(
            name,
            namespace,
            roleRef={"apiGroup": RBAC, "kind": kind, "name": name},
            subjects=[{"kind": "ServiceAccount", "name": account[0], "namespace": account[1]}],
        ),
    )
