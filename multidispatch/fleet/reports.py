"""Publishes a WorkerStatus for each worker."""

from collections import Counter

from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.quantity import format_quantity
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, WORKER_STATUSES
from multidispatch.api.settings import Settings
from multidispatch.api.worker_status import QuotaReport, WorkerReport
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.fleet.worker import Worker
from multidispatch.kube.workqueue import WorkQueue

MAX_QUOTAS = 500

PERMISSIONS = (Permission(Scope.MANAGER, "list watch create patch", WORKER_STATUSES),)


class Reports:
    """A change of health goes out at once. Figures, which change with every job, go out at intervals."""

    def __init__(self, fleet: Fleet, settings: Settings) -> None:
        self._fleet = fleet
        self._manager = manager = fleet.manager
        self._controller_name = settings.controller_name
        self._interval = settings.probe_interval
        self._published = manager.watches.add(WORKER_STATUSES, lambda raw: raw.get("status", {}))
        self._workers: WorkQueue[str] = WorkQueue("worker-status", self._report_worker, concurrency=4)

    async def run(self) -> None:
        self._fleet.on_health.append(self._workers.add)
        self._published.on_health.append(self._review)
        self._manager.clusters.on_change.append(lambda change: self._workers.add(change.latest.name))
        self._review()
        await self._workers.run()

    def _review(self) -> None:
        for name in self._fleet.workers:
            self._workers.add(name)

    async def _report_worker(self, name: str) -> None:
        cluster, worker = self._manager.clusters.get(name), self._fleet.workers.get(name)
        if not (cluster and worker and self._published.current):
            return
        self._workers.add_after(name, self._interval)
        connecting = any(worker.health_for(kind).reach is Reach.CONNECTING for kind in self._manager.kinds)
        if connecting or not self._is_ours_to_report(name):
            return
        health = "Draining" if cluster.draining else "Cordoned" if cluster.why_closed else "Ready"
        status = _report(worker, health).model_dump(mode="json", by_alias=True)
        if status != self._published.get(name):
            body = WORKER_STATUSES.new(name, status=status)
            body["metadata"]["ownerReferences"] = [MULTIKUEUE_CLUSTERS.owner(name, cluster.metadata.uid)]
            self._published.remember(await self._manager.client.apply(WORKER_STATUSES, body))

    def _is_ours_to_report(self, worker: str) -> bool:
        """Each controller counts only its own jobs, so two would overwrite each other for ever."""
        users = (
            check.controller_name
            for check in self._manager.wiring.checks
            if check.is_signed and worker in self._manager.policies.pool(check.config_name).clusters
        )
        return min(users, default=self._controller_name) == self._controller_name


def _report(worker: Worker, health: str) -> WorkerReport:
    connection = worker.connection
    if connection is None or worker.health.reach is not Reach.UP:
        return WorkerReport(health="Unreachable", message=worker.health.message)
    copies = [copy for copy in connection.copies if not copy.finished]
    admitted, (quotas, free) = sum(copy.admitted for copy in copies), _quotas(connection)
    return WorkerReport(
        health=health,
        message="" if connection.inventory.readable else "its queues cannot be read, so offers are blind",
        running=admitted,
        waiting=len(copies) - admitted,
        kinds=tuple(sorted(kind for kind in connection.jobs if not worker.why_not(kind))),
        free=free,
        quotas=tuple(quotas[:MAX_QUOTAS]),
    )


def _quotas(connection: Connection) -> tuple[list[QuotaReport], str]:
    reports = []
    totals: Counter[str] = Counter()
    left: Counter[str] = Counter()
    for queue in sorted(connection.inventory.cluster_queues, key=lambda queue: queue.name):
        for (flavor, resource), quota in queue.quotas.items():
            nominal, used = quota.nominal_quota, queue.reserved.get((flavor, resource), 0)
            totals[resource] += nominal
            left[resource] += nominal - used
            reports.append(
                QuotaReport(
                    cluster_queue=queue.name,
                    flavor=flavor,
                    resource=resource,
                    nominal=format_quantity(nominal),
                    used=format_quantity(used),
                    free=format_quantity(max(nominal - used, 0)),
                )
            )
    shares = (
        f"{name} {format_quantity(max(left[name], 0))}/{format_quantity(total)}"
        for name, total in sorted(totals.items())
    )
    return reports, ", ".join(shares)
