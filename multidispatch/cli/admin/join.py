"""Adds a worker. Every step can be repeated, so a join that was cut short is finished by running it again."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import typer

from multidispatch.api import names
from multidispatch.api.joined import Joined
from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.api.permissions import Feature
from multidispatch.api.resources import (
    MULTIKUEUE_CLUSTERS,
    MULTIKUEUE_CONFIGS,
    NAMESPACES,
    SECRETS,
    WORKLOADS,
    Json,
)
from multidispatch.cli import output
from multidispatch.cli.admin import account
from multidispatch.cli.admin.account import Account
from multidispatch.cli.admin.configs import choose_config, enlist
from multidispatch.cli.admin.lookup import checks_using, list_clusters, queues_behind
from multidispatch.cli.admin.objects import create_missing, print_objects, starter_queues
from multidispatch.cli.admin.waits import wait_for_queues, wait_until_active
from multidispatch.cli.admin.worker_access import WorkerAccess
from multidispatch.cli.admin.worker_jobs import jobs_on, listed
from multidispatch.cli.admin.worker_secret import cluster_section, secret_name, was_made_for, worker_secret
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.fleet.identity import cluster_id
from multidispatch.kube.tokens import Token, request_token

APPLY_ON = f"{names.GROUP}/apply-on"
LONGEST_PROBE = 12.0


@dataclass(frozen=True)
class Join:
    name: str
    access: WorkerAccess
    changes: Mapping[str, object]
    """The fields of `Joined` that were given this time."""
    config: str | None
    quota: Mapping[str, str]
    token_life: int
    timeout: float

    async def export(self, manager: Caller) -> None:
        config = await choose_config(manager, self.config)
        joined = self._joined(await list_clusters(manager))
        on_worker = [
            NAMESPACES.new(account.NAMESPACE),
            *await self._queues(manager, config, joined),
            *Account(self.name).objects(joined, await cluster_id(manager.client)),
        ]
        on_manager = [self._cluster(joined)]
        for role, bodies in (("worker", on_worker), ("manager", on_manager)):
            for body in bodies:
                body["metadata"].setdefault("labels", {})[APPLY_ON] = role
        typer.echo(
            f"# Apply each cluster's part with `kubectl apply -l {APPLY_ON}=worker` or `=manager`.\n"
            f"# No token is issued or printed. Join without --export adds the Secret that holds one,\n"
            f"# and lists the cluster in {MULTIKUEUE_CONFIGS.kind} {config}."
        )
        print_objects([*on_worker, *on_manager])

    async def apply(self, manager: Caller) -> None:
        config, clusters = await choose_config(manager, self.config), await list_clusters(manager)
        if not await manager.client.find(NAMESPACES, manager.namespace):
            raise CommandError(
                f"the manager has no namespace {manager.namespace}. Name the controller's with -n."
            )
        await self._refuse_a_taken_secret(manager)
        identity = await cluster_id(manager.client)
        async with self.access.connect() as worker:
            worker_id = await cluster_id(worker.client)
        await self._refuse_a_mix_up(manager, clusters, identity, worker_id)
        joined = self._joined(clusters).but(worker=worker_id)
        queues = await self._queues(manager, config, joined)
        async with self.access.connect() as worker:
            section = cluster_section(worker.endpoint, joined.server)
            token = await self._prepare(worker, joined, identity, queues)
        await manager.client.apply(SECRETS, worker_secret(self.name, manager.namespace, section, token))
        cluster = self._cluster(joined)
        if self.name in clusters and clusters[self.name].profile:
            # An apply would leave someone else's field in place, and Kueue allows only one source.
            source = cluster["spec"]["clusterSource"] | {"clusterProfileRef": None}
            await manager.client.patch(
                MULTIKUEUE_CLUSTERS, self.name, "", {"spec": {"clusterSource": source}}
            )
        await manager.client.apply(MULTIKUEUE_CLUSTERS, cluster)
        output.done(f"its token lasts {output.age(token.life)}, and the controller renews it")
        await enlist(manager, config, self.name)
        if self.timeout:
            output.waiting(f"waiting for the controller to connect to {section['server']}")
            if self.name in clusters and joined.server != Joined.of(clusters[self.name]).server:
                # Until the controller has tried the new address, the status is about the old one.
                await asyncio.sleep(min(LONGEST_PROBE, self.timeout))
            await wait_until_active(manager, self.name, self.timeout)
            await wait_for_queues(
                manager, await checks_using(manager, config), min(LONGEST_PROBE, self.timeout)
            )

    def _joined(self, clusters: Mapping[str, MultiKueueCluster]) -> Joined:
        cluster = clusters.get(self.name)
        text = cluster.metadata.annotations.get(names.JOINED, "{}") if cluster else "{}"
        if (earlier := Joined.decode(text)) is None:  # Starting afresh could lift a confinement.
            raise CommandError(
                f"the annotation {names.JOINED} on {self.name} cannot be read. Upgrade this command, "
                "or remove the annotation and give all options anew."
            )
        joined = earlier.but(**self.changes)
        # Features add up, because running jobs may depend on the earlier ones. Naming `core` starts afresh.
        afresh = "features" in self.changes and Feature.CORE in joined.features
        features = joined.features if afresh else (*earlier.features, *joined.features)
        return joined.but(features=tuple(one for one in dict.fromkeys(features) if one is not Feature.CORE))

    async def _refuse_a_taken_secret(self, manager: Caller) -> None:
        secret = await manager.client.find(SECRETS, secret_name(self.name), manager.namespace)
        if secret and not was_made_for(self.name, secret):
            raise CommandError(
                f"the Secret {manager.namespace}/{secret_name(self.name)} was not made by `join`, which "
                "would overwrite it. Give the worker another name, or delete that Secret if nothing needs it."
            )

    async def _refuse_a_mix_up(
        self, manager: Caller, clusters: Mapping[str, MultiKueueCluster], identity: str, worker_id: str
    ) -> None:
        if worker_id == identity:
            raise CommandError("that is the manager itself. Name the worker with --worker-context.")
        twins = [name for name, one in clusters.items() if Joined.of(one).worker == worker_id]
        if twins and self.name not in twins:
            raise CommandError(f"this worker has already joined, as {twins[0]}. Use that name.")
        # On another cluster the controller would miss the jobs, and run them a second time.
        if self.name in clusters and not twins and (jobs := await jobs_on(manager, self.name)):
            raise CommandError(
                f"this may not be the cluster that is known as {self.name}, which has {listed(jobs)}. "
                f"Check --worker-context, or first run `multidispatch drain {self.name}`."
            )
        if not twins and Joined.of(clusters.get(self.name)).worker:
            raise CommandError(
                f"{self.name} is a different cluster. Check --worker-context. If it was rebuilt, "
                f"first run `multidispatch leave {self.name} --keep-account`."
            )

    async def _queues(self, manager: Caller, config: str, joined: Joined) -> list[Json]:
        if not self.quota:
            return []
        behind = await queues_behind(manager, config)
        wanted = [
            (namespace, name)
            for namespace, name in behind
            if namespace in (joined.namespaces or (namespace,))
        ]
        if not wanted:
            output.warn(f"no LocalQueue on the manager leads to {config}, so the worker gets none")
        return starter_queues(config, self.quota, wanted)

    async def _prepare(self, worker: Caller, joined: Joined, identity: str, queues: list[Json]) -> Token:
        own = Account(self.name)
        await anext(worker.client.pages(WORKLOADS, size=1))  # Fails, before any change, if Kueue is missing.
        await own.refuse_if_foreign(worker.client, identity)
        await create_missing(worker.client, queues, self.name)
        await own.grant(worker.client, joined, identity)
        where = output.some(joined.namespaces) or "every namespace"
        extras = (
            f", with {output.some((*(one.value for one in joined.features), *joined.kinds), 10)}"
            if joined.features or joined.kinds
            else ""
        )
        output.done(f"ServiceAccount {own} may run jobs in {where}{extras}")
        return await request_token(worker.client, account.NAMESPACE, own.name, self.token_life)

    def _cluster(self, joined: Joined) -> Json:
        source = {"kubeConfig": {"locationType": "Secret", "location": secret_name(self.name)}}
        body = MULTIKUEUE_CLUSTERS.new(self.name, spec={"clusterSource": source})
        body["metadata"]["annotations"] = {names.JOINED: joined.encode()}
        return body
