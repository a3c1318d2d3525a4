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
    scope, namespace = ("", world.namespace) if namespaced else ("Cluster", "")
    role_name = f"{world.name}-{name}"
    role = Resource(f"{RBAC}/v1", f"{scope}Role", "").new(role_name, namespace, rules=list(rules))
    binding = Resource(f"{RBAC}/v1", f"{scope}RoleBinding", "").new(
        role_name,
        namespace,
        roleRef={"apiGroup": RBAC, "kind": role["kind"], "name": role_name},
        subjects=[{"kind": "ServiceAccount", "name": name, "namespace": world.namespace}],
    )
    await world.apply(cluster, SERVICE_ACCOUNTS.new(name, world.namespace), role, binding)
    return await token_of(cluster, name, world.namespace)
