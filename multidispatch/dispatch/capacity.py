"""Keeps an estimate of each worker's room up to date, as its queues change and our offers come and go."""

import time
from collections.abc import Callable
from typing import Any

from multidispatch.api.objects import JobKey
from multidispatch.api.queues import ClusterQueue, LocalQueue
from multidispatch.api.workload import Copy, Usage
from multidispatch.fleet.connection import Connection
from multidispatch.kube.informer import Change
from multidispatch.placement.demand import Demand
from multidispatch.placement.estimate import BLIND, Estimate, Queues, estimate
from multidispatch.placement.ledger import Ledger

MAX_CACHED = 1000


class Capacity:
    """Of one worker, for the life of one connection."""

    def __init__(self, connection: Connection, on_change: Callable[[], None]) -> None:
        self._inventory = inventory = connection.inventory
        self._queues = Queues(
            inventory.local_queues,
            inventory.cluster_queues,
            inventory.flavors,
            inventory.cohorts,
            inventory.namespaces,
        )
        self._ledger = Ledger()
        # Jobs that placement must judge one by one, as with plug-ins, still share these.
        self._estimates: dict[tuple[Demand, str | None], Estimate] = {}
        self._on_change = on_change
        connection.copies.on_change.append(self._copy_changed)
        for informer in inventory.informers:
            informer.on_change.append(self._inventory_changed)
            informer.on_health.append(self._changed)

    def estimate(self, demand: Demand, new_queue: str | None) -> Estimate:
        if (found := self._estimates.get((demand, new_queue))) is None:
            found = (
                estimate(demand, self._queues, self._ledger, new_queue) if self._inventory.readable else BLIND
            )
            if len(self._estimates) >= MAX_CACHED:
                self._estimates.clear()
            self._estimates[demand, new_queue] = found
        return found

    def claim(self, job: JobKey, usage: Usage) -> None:
        self._ledger.claim(job, usage)
        self._changed()

    def drop_claim(self, job: JobKey) -> None:
        if self._ledger.drop_claim(job):
            self._changed()

    def _changed(self) -> None:
        self._estimates.clear()
        self._on_change()

    def _inventory_changed(self, change: Change[Any]) -> None:
        old, new = change.old, change.new
        if isinstance(old, ClusterQueue) and isinstance(new, ClusterQueue):
            self._ledger.status_changed(old, new, time.time())
        elif isinstance(old, LocalQueue) and new and old.metadata.generation == new.metadata.generation:
            return  # Its status changes with every job, and tells us nothing.
        self._changed()

    def _copy_changed(self, change: Change[Copy]) -> None:
        before, after = change.old and change.old.usage, change.new and change.new.usage
        if before != after:
            if before:
                self._ledger.release(before, time.time())
            if after:
                # A listed copy is in the queue's status already, and must not pass for someone else's.
                queue = None if change.listed else self._queues.cluster.get(after.queue)
                self._ledger.reserve(after, queue, time.time())
            self._changed()
        if change.new and (after or change.new.waiting_for):
            self.drop_claim(change.new.job)
