"""The controller's account on a worker."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import ValidationError

from multidispatch.api import names
from multidispatch.api.extensions import ExtensionError
from multidispatch.api.joined import Joined
from multidispatch.api.objects import dig
from multidispatch.api.permissions import Feature, binding_of
from multidispatch.api.resources import (
    CLUSTER_ROLE_BINDINGS,
    CLUSTER_ROLES,
    NAMESPACES,
    ROLE_BINDINGS,
    ROLES,
    SERVICE_ACCOUNTS,
    Json,
)
from multidispatch.api.settings import Settings
from multidispatch.cli.admin.objects import resource_of
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.dispatch.permissions import WorkerRules, worker_rules
from multidispatch.fleet.renewal import own_token_rule
from multidispatch.kinds.base import Kind
from multidispatch.kinds.registry import BUILT_IN, load_kinds
from multidispatch.kube.client import Client, selector_for

NAMESPACE = "multidispatch-system"


@dataclass(frozen=True)
class Account:
    cluster: str

    @property
    def name(self) -> str:
        return f"multidispatch-{self.cluster}"

    def __str__(self) -> str:
        return f"{NAMESPACE}/{self.name}"

    def objects(self, joined: Joined, manager: str) -> list[Json]:
        rules = rules_for(joined)
        # With a colon, which no cluster's name has, one cluster's roles never collide with another's.
        prefix = f"multidispatch:{self.cluster}"
        token = ROLES.new(f"{prefix}:token", NAMESPACE, rules=[own_token_rule(self.name)])
        watch = CLUSTER_ROLES.new(f"{prefix}:watch", rules=rules.cluster_wide)
        jobs = CLUSTER_ROLES.new(f"{prefix}:jobs", rules=rules.namespaced)
        bodies = [
            SERVICE_ACCOUNTS.new(self.name, NAMESPACE, automountServiceAccountToken=False),
            token,
            binding_of(token, self.name, NAMESPACE),
            watch,
            binding_of(watch, self.name, NAMESPACE),
            jobs,
            *(binding_of(jobs, self.name, NAMESPACE, one) for one in joined.namespaces or ("",)),
        ]
        for body in bodies:
            body["metadata"]["labels"] = {names.JOINED_AS: self.cluster}
        bodies[0]["metadata"]["annotations"] = {names.JOINED_BY: manager}
        return bodies

    async def refuse_if_foreign(self, worker: Client, manager: str) -> None:
        found = await worker.find(SERVICE_ACCOUNTS, self.name, NAMESPACE)
        if found and dig(found, "metadata.annotations", {}).get(names.JOINED_BY, manager) != manager:
            raise CommandError(
                f"another manager has joined this worker as {self.cluster}. Use another name or, if "
                f"that manager is gone, delete the ServiceAccount {self} on the worker."
            )

    async def grant(self, worker: Client, joined: Joined, manager: str) -> None:
        for namespace in joined.namespaces:
            if not await worker.find(NAMESPACES, namespace):
                raise CommandError(
                    f"the worker has no namespace {namespace}. Create it, or correct --job-namespace."
                )
        if not await worker.find(NAMESPACES, NAMESPACE):
            await worker.create(NAMESPACES, NAMESPACES.new(NAMESPACE))
        bodies = self.objects(joined, manager)
        for body in bodies:
            await worker.apply(resource_of(body), body)
        await self.revoke(worker, keeping=bodies)

    async def revoke(self, worker: Client, keeping: Iterable[Json] = ()) -> None:
        """The ServiceAccount goes first, and with it every token that it ever had."""
        kept = {
            (body["kind"], body["metadata"].get("namespace", ""), body["metadata"]["name"])
            for body in keeping
        }
        selector = selector_for({names.JOINED_AS: self.cluster})
        for resource in (SERVICE_ACCOUNTS, ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS, ROLES, CLUSTER_ROLES):
            for found in await worker.list_all(resource, selector=selector):
                namespace, name = found["metadata"].get("namespace", ""), found["metadata"]["name"]
                if (resource.kind, namespace, name) not in kept:
                    await worker.delete(resource, name, namespace, uid=found["metadata"]["uid"])


def rules_for(joined: Joined) -> WorkerRules:
    return worker_rules({Feature.CORE, *joined.features}, external_kinds(joined.kinds))


def external_kinds(listed: Iterable[str]) -> list[Kind]:
    """Those named, and those of the plug-ins that are installed here."""
    parts = (text.partition("/") for text in listed)
    external = [{"name": name, "plural": plural if slash else None} for name, slash, plural in parts]
    try:
        kinds = load_kinds(Settings.model_validate({"externalKinds": external}))
    except ValidationError:
        raise UsageError("--kind must be Kind.version.group[/plural], like Sweep.v1.example.com") from None
    except ExtensionError as error:
        raise UsageError(str(error)) from None
    return [kind for kind in kinds.values() if kind not in BUILT_IN]
