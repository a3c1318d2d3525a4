"""The generated roles, under which the controller runs in every test."""

from typing import NamedTuple

from hack.installs import MANIFESTS
from multidispatch.api.resources import SERVICE_ACCOUNTS
from multidispatch.sandbox.kueue import NAMESPACE
from multidispatch.sandbox.manifests import read

from .accounts import grant, token_of
from .resources import resource_of

DAY = 86400


class Account(NamedTuple):
    name: str
    namespace: str

    async def token(self, cluster):
        return await token_of(cluster, self.name, self.namespace, DAY)


# Apart from the overlays' own account, which must prove itself alone.
ON_MANAGER = Account("multidispatch-e2e", NAMESPACE)
ON_WORKERS = Account("multidispatch", "multidispatch-system")


async def set_up_manager(cluster):
    """The base's roles with the pod-kinds component. Returns a token."""
    roles = {
        one["kind"]: one["rules"] for one in read(MANIFESTS / "base/rbac/controller.yaml") if "rules" in one
    }
    [pod_kinds] = read(MANIFESTS / "components/pod-kinds/role-patch.yaml")
    await _apply(
        cluster,
        SERVICE_ACCOUNTS.new(*ON_MANAGER),
        *grant(ON_MANAGER.name, ON_MANAGER, [*roles["ClusterRole"], *(step["value"] for step in pod_kinds)]),
        *grant(ON_MANAGER.name, ON_MANAGER, roles["Role"], NAMESPACE),
    )
    return await ON_MANAGER.token(cluster)


async def set_up_worker(cluster):
    """The worker folder with Pod-based kinds. Returns a token."""
    for file in ("account.yaml", "roles.yaml", "optional/pod-kinds.yaml"):
        await _apply(cluster, *read(MANIFESTS / "worker" / file))
    return await ON_WORKERS.token(cluster)


async def _apply(cluster, *bodies):
    for body in bodies:
        await cluster.client.apply(resource_of(body), body, manager="e2e")
