"""Service accounts with chosen permissions."""

from multidispatch.api.permissions import binding_of
from multidispatch.api.resources import CLUSTER_ROLES, ROLES, SERVICE_ACCOUNTS
from multidispatch.kube.client import path_of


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
    role = (ROLES if namespace else CLUSTER_ROLES).new(name, namespace, rules=list(rules))
    return role, binding_of(role, *account)
