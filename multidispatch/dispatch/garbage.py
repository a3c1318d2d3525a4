"""Garbage collection: our objects on workers whose source went while we were not looking."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import structlog

from multidispatch.api import names
from multidispatch.api.objects import JobKey, seconds_of, timestamp
from multidispatch.api.permissions import EACH_KIND, Permission, Scope
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, WORKLOADS
from multidispatch.api.settings import Settings
from multidispatch.api.workload import Copy
from multidispatch.dispatch.dispatcher import Dispatcher
from multidispatch.dispatch.metrics import Metrics
from multidispatch.fleet.conditions import subject_of
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.kinds.job import Job
from multidispatch.kube.errors import KubeError
from multidispatch.kube.events import Recorder
from multidispatch.kube.tasks import wait_for_event

log = structlog.get_logger()

PERMISSIONS = (
    Permission(Scope.MANAGER, "get", WORKLOADS),
    Permission(Scope.MANAGER, "get", EACH_KIND),
    Permission(Scope.WORKER_NAMESPACES, "patch", EACH_KIND),
)


@dataclass
class Orphan:
    """What one job left on one worker."""

    key: JobKey
    cluster: str
    objects: list[Copy | Job]

    @property
    def jobs(self) -> list[Job]:
        return [one for one in self.objects if isinstance(one, Job)]

    @property
    def running(self) -> bool:
        return any(not job.result and not job.deleting for job in self.jobs)

    @property
    def held(self) -> bool:
        return any(names.HELD in dict(job.wishes) for job in self.jobs)


class Collector:
    """Only judges. The dispatcher does the removing, with all of its usual care."""

    def __init__(
        self, fleet: Fleet, dispatcher: Dispatcher, settings: Settings, recorder: Recorder, metrics: Metrics
    ) -> None:
        self._fleet = fleet
        self._manager = fleet.manager
        self._dispatcher = dispatcher
        self._settings = settings
        self._recorder = recorder
        self._metrics = metrics
        self._wake = asyncio.Event()

    async def run(self) -> None:
        self._manager.clusters.on_change.append(lambda _: self._wake.set())
        while self._settings.gc_interval:
            await wait_for_event(self._wake, self._settings.gc_interval)
            try:
                await self._collect()
            except KubeError as error:
                log.warning("garbage collection skipped", error=str(error))

    async def _collect(self) -> None:
        # Counting half a fleet's orphans could make a mass of them look like a few.
        connecting = any(
            self._fleet.health_for(cluster.name, kind).reach is Reach.CONNECTING
            for cluster in self._manager.clusters
            for kind in self._manager.kinds
        )
        if connecting or not self._manager.workloads.current:
            return
        orphans = [orphan for orphan in self._orphans() if await self._is_really_gone(orphan)]
        unapproved = [orphan for orphan in orphans if orphan.jobs and not self._is_approved(orphan)]
        too_many = sum(orphan.running for orphan in unapproved) >= self._settings.gc_hold_threshold
        held = unapproved if too_many else [orphan for orphan in unapproved if orphan.held]
        self._metrics.held.set(len(held))
        spared = {(orphan.key, orphan.cluster) for orphan in held}
        for orphan in orphans:
            if (orphan.key, orphan.cluster) not in spared:
                log.info("collecting orphan", job=str(orphan.key), cluster=orphan.cluster)
                self._metrics.collected(orphan.cluster)
                self._dispatcher.condemn(orphan.key, (one.source_id for one in orphan.objects))
        clusters = {orphan.cluster for orphan in held}
        await asyncio.gather(
            *(self._hold(name, [one for one in held if one.cluster == name]) for name in clusters)
        )

    def _orphans(self) -> list[Orphan]:
        found: dict[tuple[JobKey, str], Orphan] = {}
        for key in {*self._fleet.copies, *self._fleet.jobs}:
            sources = {one.uid for one in self._manager.workloads_by_job.get(key)}
            sources |= {one.uid for one in self._manager.jobs_by_key.get(key) if not one.deleting}
            sources |= self._dispatcher.condemned(key)
            located: list[tuple[str, Copy | Job]] = [
                *self._fleet.copies.located(key),
                *self._fleet.jobs.located(key),
            ]
            for cluster, remote in located:
                # An object without our mark may belong to another manager that has the same origin.
                if remote.source and remote.source.uid not in sources and self._is_visible(key, cluster):
                    found.setdefault((key, cluster), Orphan(key, cluster, [])).objects.append(remote)
        return list(found.values())

    def _is_visible(self, key: JobKey, cluster: str) -> bool:
        return self._manager.knows(key.kind) and self._fleet.health_for(cluster, key.kind).reach is Reach.UP

    async def _is_really_gone(self, orphan: Orphan) -> bool:
        for remote in () if orphan.held else orphan.objects:
            informer = (
                self._manager.workloads if isinstance(remote, Copy) else self._manager.jobs[orphan.key.kind]
            )
            source = await informer.refresh(remote.name, orphan.key.namespace)
            if source and source["metadata"]["uid"] == remote.source_id:
                return False
        return True

    def _is_approved(self, orphan: Orphan) -> bool:
        cluster = self._manager.clusters.get(orphan.cluster)
        with suppress(ValueError):
            before = seconds_of(
                cluster.metadata.annotations.get(names.COLLECT_ORPHANS_BEFORE) if cluster else None
            )
            return all(job.created < before for job in orphan.jobs)
        return False

    async def _hold(self, name: str, orphans: list[Orphan]) -> None:
        cluster, worker = self._manager.clusters.get(name), self._fleet.workers.get(name)
        if not (cluster and worker and (connection := worker.connection)):
            return
        newest = max(job.created for orphan in orphans for job in orphan.jobs)
        self._recorder.warn(
            subject_of(MULTIKUEUE_CLUSTERS, cluster),
            "OrphansHeld",
            f"{len(orphans)} jobs on {name} are unknown to the manager, and their deletion was never seen. "
            "They keep running. To stop and delete them: "
            f"kubectl annotate --overwrite multikueuecluster {name} "
            f"{names.COLLECT_ORPHANS_BEFORE}={timestamp(newest + 1)}",
        )
        # The mark keeps the hold through a restart, when too few may still be running to cause a new one.
        patch = {"metadata": {"annotations": {names.HELD: "true"}}}
        for job in (job for orphan in orphans if not orphan.held for job in orphan.jobs):
            await connection.jobs[job.key.kind].patch(job.name, job.key.namespace, patch, version=job.version)
