"""Turns events into decisions, and decisions into actions.

Every cluster has a queue of its own, so a slow one holds up only the work that is meant for it. Events
feed the manager's queue, which hands a job on to the queue of each worker that has something to do.
Whoever takes a job from a queue decides afresh, so an action is never older than the wait for its turn.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from multidispatch.api.objects import JobKey
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Plan
from multidispatch.dispatch.decision.decide import decide
from multidispatch.dispatch.executor import Executor
from multidispatch.dispatch.notes import Notes
from multidispatch.dispatch.observation import Observation
from multidispatch.dispatch.observer import Observer
from multidispatch.dispatch.placer import Placer
from multidispatch.fleet.conditions import Conditions, spec_changed
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.index import key_of
from multidispatch.fleet.rivalry import answered_by_rival
from multidispatch.kube.informer import Change
from multidispatch.kube.workqueue import Turn, WorkQueue

MANAGER_REQUESTS = 64
WORKER_REQUESTS = 16
"""With MANAGER_REQUESTS, how many requests may be in flight to one cluster."""


class Dispatcher:
    def __init__(
        self, fleet: Fleet, conditions: Conditions, observer: Observer, placer: Placer, executor: Executor
    ) -> None:
        self.queue: WorkQueue[JobKey] = WorkQueue("manager", self._on_manager, concurrency=MANAGER_REQUESTS)
        self.lanes: dict[str, WorkQueue[JobKey]] = {}
        self._fleet = fleet
        self._manager = manager = fleet.manager
        self._observer = observer
        self._placer = placer
        self._executor = executor
        self._notes: defaultdict[JobKey, Notes] = defaultdict(Notes)
        self._waiting: dict[JobKey, None] = {}
        self._lane_tasks: dict[str, asyncio.Task[None]] = {}
        self._group = asyncio.TaskGroup()

        manager.workloads_by_job.on_change.append(self._local_changed)
        manager.jobs_by_key.on_change.append(self._local_changed)
        fleet.copies.on_change.append(self._changed)
        fleet.jobs.on_change.append(self._remote_job_changed)
        fleet.on_health.append(self._worker_changed)
        manager.configs.on_change.append(lambda _: self._revisit_waiting())
        manager.wiring.checks.on_change.append(self._check_changed)
        manager.clusters.on_change.append(self._cluster_changed)
        manager.namespaces.on_change.append(self._namespace_changed)
        manager.policies.informer.on_change.append(
            lambda change: self._revisit_all() if spec_changed(change) else None
        )
        manager.policies.informer.on_health.append(self._revisit_all)
        placer.on_room.append(self.queue.add)
        conditions.on_contest_won.append(self._revisit_all)
        for informer in manager.jobs.values():
            informer.on_health.append(self._revisit_all)

    def condemn(self, key: JobKey, sources: Iterable[str]) -> None:
        """Allows the remote copies of these sources to be removed, as the sources are surely gone."""
        self._notes[key].condemned |= frozenset(sources)
        self.queue.add(key)

    def condemned(self, key: JobKey) -> frozenset[str]:
        return self._notes[key].condemned if key in self._notes else frozenset()

    async def run(self) -> None:
        self._revisit_all()
        async with self._group:
            await self.queue.run()

    def _changed(self, _cluster: str, change: Change[Any]) -> None:
        if change.old != change.new:
            for key in {key_of(view) for view in (change.old, change.new) if view}:
                begun = key in self._notes or key in self._fleet.copies
                self.queue.add(key, Turn.BACKLOG if change.listed else Turn.UNDER_WAY if begun else Turn.NEW)

    def _remote_job_changed(self, cluster: str, change: Change[Any]) -> None:
        if change.old and change.new:
            self._notes[change.new.key].changed_on_worker(time.time())
        self._changed(cluster, change)

    def _local_changed(self, cluster: str, change: Change[Any]) -> None:
        latest = change.latest
        # An object that is merely missing from a list may have been lost in a restore.
        if latest.deleting or (change.new is None and not change.listed):
            self.condemn(
                key_of(latest), (latest.uid, latest.name) if isinstance(latest, Workload) else (latest.uid,)
            )
        self._changed(cluster, change)

    def _check_changed(self, change: Change[Any]) -> None:
        old, new = change.old, change.new
        if old is None or (new and answered_by_rival(old) and not answered_by_rival(new)):
            self._revisit_all()
        elif _marks_changed(change):
            self._revisit_waiting()

    def _cluster_changed(self, change: Change[Any]) -> None:
        if _marks_changed(change):
            self._worker_changed(change.latest.name)

    def _namespace_changed(self, change: Change[Any]) -> None:
        if _marks_changed(change):
            self._revisit(key for key in self._waiting if key.namespace == change.latest.name)

    def _worker_changed(self, cluster: str) -> None:
        if cluster not in self._fleet.workers and self.lanes.pop(cluster, None) is not None:
            self._lane_tasks.pop(cluster).cancel()
        self._revisit_waiting()
        self._revisit(self._manager.placed.on(cluster))
        if (worker := self._fleet.workers.get(cluster)) and (connection := worker.connection):
            self._revisit(copy.job for copy in connection.copies)
            self._revisit(job.key for informer in connection.jobs.values() for job in informer)

    def _revisit_all(self) -> None:
        self._revisit(self._manager.workloads_by_job)
        self._revisit(self._manager.jobs_by_key)

    def _revisit_waiting(self) -> None:
        # Each job comes back when it is next decided, so a flurry of changes queues it only once.
        waiting, self._waiting = self._waiting, {}
        self._revisit(waiting)

    def _revisit(self, keys: Iterable[JobKey]) -> None:
        for key in keys:
            self.queue.add(key, Turn.BACKLOG)

    def _decide(self, key: JobKey) -> tuple[Observation | None, Plan]:
        seen = self._observer.observe(key, self._notes.get(key) or Notes())
        plan = decide(seen) if seen else Plan()
        self._placer.planned(key, plan)
        if seen and not (plan.on_manager or plan.coalescing):
            seen.notes.unmirrored = None  # Whatever changed, it was nothing that we mirror.
        unfinished = seen and seen.run and not seen.finished
        if seen and (plan.on_manager or plan.on_workers):
            self._notes[key] = seen.notes
        elif not (plan.waiting or unfinished or key in self._fleet.copies or key in self._fleet.jobs):
            self._notes.pop(key, None)
        if plan.waiting:
            self._waiting[key] = None
        else:
            self._waiting.pop(key, None)
        if seen and plan.again_at is not None:
            # Thousands of waiting jobs may have timers, and must not keep new ones from their turn.
            self.queue.add_after(key, plan.again_at - seen.now, Turn.NEW if plan.waiting else Turn.UNDER_WAY)
        return seen, plan

    async def _on_manager(self, key: JobKey) -> None:
        seen, plan = self._decide(key)
        for cluster in plan.on_workers:
            self._lane(cluster).add(key, Turn.BACKLOG if seen and _is_left_over(seen) else Turn.UNDER_WAY)
        if seen and plan.on_manager:
            for action in plan.on_manager:
                await self._executor.on_manager(seen, action)
            self.queue.add(key)

    async def _on_worker(self, cluster: str, key: JobKey) -> None:
        seen, plan = self._decide(key)
        worker = self._fleet.workers.get(cluster)
        if seen and worker and (connection := worker.connection) and cluster in plan.on_workers:
            for action in plan.on_workers[cluster]:
                await self._executor.on_worker(seen, cluster, connection, action)
            self.queue.add(key)

    def _lane(self, cluster: str) -> WorkQueue[JobKey]:
        if cluster not in self.lanes:
            lane = WorkQueue(cluster, partial(self._on_worker, cluster), concurrency=WORKER_REQUESTS)
            self.lanes[cluster], self._lane_tasks[cluster] = lane, self._group.create_task(lane.run())
        return self.lanes[cluster]


def _is_left_over(seen: Observation) -> bool:
    """Thousands of jobs may have ended while no controller ran, and nothing waits for their removal."""
    remote = [job for site in seen.sites.values() for job in site.jobs]
    return bool(remote) and all(job.result for job in remote) and not seen.notes.committed_at


def _marks_changed(change: Change[Any]) -> bool:
    old, new = (
        (one.metadata.labels, one.metadata.annotations) if one else None for one in (change.old, change.new)
    )
    return old != new
