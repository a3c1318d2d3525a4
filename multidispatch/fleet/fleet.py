"""Keeps one Worker for each MultiKueueCluster, as clusters and their credentials come, change and go."""

import asyncio
import time
from collections.abc import Callable, Collection
from typing import Any

from multidispatch.api.settings import Settings
from multidispatch.api.workload import Copy
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.credentials import UnusableClusterError, endpoint_of
from multidispatch.fleet.health import UNKNOWN, Health, Reach
from multidispatch.fleet.index import Index
from multidispatch.fleet.ownership import Ownership
from multidispatch.fleet.worker import Worker
from multidispatch.kinds.job import Job
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.informer import Change
from multidispatch.kube.watches import Watches
from multidispatch.kube.workqueue import WorkQueue


class Fleet:
    def __init__(
        self, ownership: Ownership, settings: Settings, new_client: Callable[[str, Endpoint], Client]
    ) -> None:
        self.ownership = ownership
        self.manager = ownership.manager
        self.workers: dict[str, Worker] = {}
        self.copies: Index[Copy] = Index()
        self.jobs: Index[Job] = Index()
        self.on_health: list[Callable[[str], None]] = []
        self.on_members: list[Callable[[Collection[str]], None]] = []
        self.on_connect: list[Callable[[str, Connection], None]] = []
        self._settings = settings
        self._new_client = new_client
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._group = asyncio.TaskGroup()
        self._started = time.time()
        self._removed: dict[str, float] = {}
        self._queue: WorkQueue[str] = WorkQueue("clusters", self._reconcile)

    def health_for(self, cluster: str, kind: str) -> Health:
        if worker := self.workers.get(cluster):
            return worker.health_for(kind)
        if self.manager.clusters.get(cluster):
            return UNKNOWN
        since = self._removed.get(cluster, self._started)
        return Health(Reach.DOWN, since, "there is no MultiKueueCluster of this name", since)

    def why_not(self, cluster: str, job: Job) -> str | None:
        """Why the job cannot be sent to this cluster now."""
        worker, kind = self.workers.get(cluster), self.manager.kinds[job.key.kind]
        if worker is None:
            return self.health_for(cluster, kind.name).message
        if problem := worker.why_not(kind.name):
            return problem
        if kind.references and worker.connection:
            theirs = worker.connection.references
            if theirs.loading(kind):
                return UNKNOWN.message
            if theirs.known(kind):
                return kind.obstacle(job.packed.unpack(), self.manager.references.find, theirs.find)
        return None

    async def run(self) -> None:
        self.manager.clusters.on_change.append(self._cluster_changed)
        self.manager.secrets.on_change.append(self._source_changed)
        self.manager.profiles.on_change.append(self._source_changed)
        for cluster in self.manager.clusters:
            self._queue.add(cluster.name)
        async with self._group:
            await self._queue.run()

    def _cluster_changed(self, change: Change[Any]) -> None:
        self._queue.add(change.latest.name)

    def _source_changed(self, change: Change[Any]) -> None:
        for cluster in self.manager.clusters:
            if change.latest.metadata.name in (cluster.location, cluster.profile):
                self._queue.add(cluster.name)

    async def _reconcile(self, name: str) -> None:
        cluster, namespace = self.manager.clusters.get(name), self._settings.namespace
        if cluster is None:
            await self._remove(name)
            return
        if name not in self.workers:
            self.workers[name] = Worker(name, self._connect, lambda worker: self._announce(worker.name))
            self._tasks[name] = self._group.create_task(self.workers[name].run())
            self._announce_members()
        secret = self.manager.secrets.get(cluster.location, namespace)
        profile = self.manager.profiles.get(cluster.profile, namespace)
        try:
            self.workers[name].configure(endpoint_of(cluster, secret, profile, self._settings))
        except UnusableClusterError as error:
            self.workers[name].configure(error)
        if cluster.location_type == "Path":  # A mounted file is replaced by swapping links, so we poll.
            self._queue.add_after(name, self._settings.probe_interval)

    async def _remove(self, name: str) -> None:
        if worker := self.workers.pop(name, None):
            self._removed[name] = worker.health.down_since or time.time()
            task = self._tasks.pop(name)
            task.cancel()
            await asyncio.wait([task])
            self._announce_members()
            self._announce(name)

    def _connect(self, name: str, endpoint: Endpoint) -> Connection:
        watches = Watches(self._new_client(name, endpoint), probe_interval=self._settings.probe_interval)
        connection = Connection(name, watches, self.ownership, self.copies, self.jobs)
        for informer in connection.references.informers.values():
            informer.on_change.append(lambda _: self._announce(name))
            informer.on_health.append(lambda: self._announce(name))
        for handler in self.on_connect:
            handler(name, connection)
        return connection

    def _announce_members(self) -> None:
        for handler in self.on_members:
            handler(self.workers)

    def _announce(self, name: str) -> None:
        for handler in self.on_health:
            handler(name)
