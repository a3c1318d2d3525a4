"""What the page shows, kept current by watching the manager."""

import asyncio
from collections.abc import AsyncGenerator
from typing import NamedTuple

from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.objects import one_line
from multidispatch.api.packed import Packed
from multidispatch.api.resources import ADMISSION_CHECKS, WORKER_STATUSES, WORKLOADS, Json
from multidispatch.kube.client import Client
from multidispatch.kube.informer import Change, Informer
from multidispatch.kube.tasks import running
from multidispatch.overview.checks import dispatches
from multidispatch.overview.clusters import ClusterRow, cluster_row, clusters_seen_in
from multidispatch.overview.explanation import Explanation, explanation
from multidispatch.overview.jobs import Checks, JobRow, job_row

COALESCE_SECONDS = 0.25


class Entry(NamedTuple):
    row: JobRow
    workload: Packed


class Feed:
    def __init__(self, manager: Client, namespace: str) -> None:
        self.jobs: dict[str, Entry] = {}
        """By the Workload's UID."""
        self._namespace = namespace
        self._workloads = Informer(manager, WORKLOADS, self._entry, namespace=namespace)
        # A user may be forbidden these two. The page then makes do with what the Workloads say.
        self._workers = Informer(manager, WORKER_STATUSES, cluster_row)
        self._admission_checks = Informer(manager, ADMISSION_CHECKS, AdmissionCheck.model_validate)
        self._pages: dict[asyncio.Event, set[str]] = {}
        """For each open page, the jobs that it has yet to hear about. A slow page gets fewer updates."""

    async def run(self) -> None:
        checks_settled = asyncio.Event()
        self._admission_checks.on_health.append(checks_settled.set)
        self._workloads.on_change.append(self._workload_changed)
        self._workloads.on_health.append(self._notify)
        self._workers.on_change.append(lambda _: self._notify())
        self._workers.on_health.append(self._notify)
        async with running(self._admission_checks.run(), self._workers.run()):
            await checks_settled.wait()
            await self._workloads.run()

    def explain(self, entry: Entry) -> Explanation:
        return explanation(entry.workload.unpack(), self._clusters(), self._checks())

    async def updates(self) -> AsyncGenerator[Json, None]:
        """Everything at first, and from then on the jobs that changed."""
        wake, changed = asyncio.Event(), set(self.jobs)
        self._pages[wake] = changed
        try:
            while True:
                update = self._update(changed)
                changed.clear()
                wake.clear()
                yield update
                await asyncio.sleep(COALESCE_SECONDS)
                await wake.wait()
        finally:
            del self._pages[wake]

    def _update(self, changed: set[str]) -> Json:
        return {
            "namespace": self._namespace,
            "loaded": self._workloads.synced.is_set(),
            "problem": one_line(self._workloads.error or ""),
            "clusters": [row.as_json() for row in self._clusters()],
            "jobs": [self.jobs[uid].row.as_json() for uid in changed if uid in self.jobs],
            "gone": [uid for uid in changed if uid not in self.jobs],
        }

    def _clusters(self) -> list[ClusterRow]:
        if self._workers.synced.is_set():
            return sorted(self._workers, key=lambda row: row.name)
        return clusters_seen_in(entry.row for entry in self.jobs.values())

    def _checks(self) -> Checks:
        return {check.name for check in self._admission_checks if dispatches(check)} or None

    def _entry(self, raw: Json) -> Entry:
        return Entry(job_row(raw, self._checks()), Packed.of(raw))

    def _workload_changed(self, change: Change[Entry]) -> None:
        if change.old:
            del self.jobs[change.old.row.uid]
        if change.new:
            self.jobs[change.new.row.uid] = change.new
        self._notify(*(entry.row.uid for entry in (change.old, change.new) if entry))

    def _notify(self, *uids: str) -> None:
        for wake, changed in self._pages.items():
            changed.update(uids)
            wake.set()
