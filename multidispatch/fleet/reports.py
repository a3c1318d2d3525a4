"""Publishes a WorkerStatus for each worker, and each DispatchPolicy's status."""

import time
from collections import Counter
from typing import Any

from multidispatch.api.objects import with_condition
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.quantity import format_quantity
from multidispatch.api.resources import DISPATCH_POLICIES, MULTIKUEUE_CLUSTERS, WORKER_STATUSES, Json
from multidispatch.api.settings import Settings
from multidispatch.api.worker_status import QuotaReport, WorkerReport
from multidispatch.fleet.conditions import active_condition
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.fleet.worker import Worker
from multidispatch.kube.informer import Change
from multidispatch.kube.tasks import running
from multidispatch.kube.workqueue import WorkQueue

MAX_QUOTAS = 500

PERMISSIONS = (
    Permission(Scope.MANAGER, "list watch create patch", WORKER_STATUSES),
    Permission(Scope.MANAGER, "patch", DISPATCH_POLICIES, "status"),
)


class Reports:
    """A change of health goes out at once. Figures, which change with every job, go out at intervals."""

    def __init__(self, fleet: Fleet, settings: Settings) -> None:
        self._fleet = fleet
        self._manager = manager = fleet.manager
        self._interval = settings.probe_interval
        self._published = manager.watches.add(WORKER_STATUSES, lambda raw: raw.get("status", {}))
        self._workers: WorkQueue[str] = WorkQueue("worker-status", self._report_worker, concurrency=4)
        self._policies: WorkQueue[str] = WorkQueue("policy-status", self._report_policy)

    async def run(self) -> None:
        self._fleet.on_health.append(self._workers.add)
        self._published.on_health.append(self._review)
        for informer in (self._manager.clusters, self._manager.configs, self._manager.policies.informer):
            informer.on_change.append(self._review)
        self._review()
        async with running(self._policies.run()):
            await self._workers.run()

    def _review(self, change: Change[Any] | None = None) -> None:
        for name in self._fleet.workers:
            if change is None or change.latest.name == name:
                self._workers.add(name)
        for policy in self._manager.policies.informer:
            self._policies.add(policy.name)

    async def _report_worker(self, name: str) -> None:
        cluster, worker = self._manager.clusters.get(name), self._fleet.workers.get(name)
        if not (cluster and worker and self._published.current):
            return
        self._workers.add_after(name, self._interval)
        if any(worker.health_for(kind).reach is Reach.CONNECTING for kind in self._manager.kinds):
            return
        health = "Draining" if cluster.draining else "Cordoned" if cluster.why_closed else "Ready"
        status = _report(worker, health).model_dump(mode="json", by_alias=True)
        if status != self._published.get(name):
            body = WORKER_STATUSES.new(name, status=status)
            owner = {
                "apiVersion": MULTIKUEUE_CLUSTERS.api_version,
                "kind": MULTIKUEUE_CLUSTERS.kind,
                "name": name,
            }
            body["metadata"]["ownerReferences"] = [owner | {"uid": cluster.metadata.uid}]
            self._published.remember(await self._manager.client.apply(WORKER_STATUSES, body))

    async def _report_policy(self, name: str) -> None:
        informer = self._manager.policies.informer
        if not (policy := informer.get(name)):
            return
        if policy.problem:
            condition = active_condition(
                policy, False, "Invalid", f"{policy.problem}. No new job is dispatched."
            )
        elif not self._manager.configs.get(name):
            message = f"A policy applies to the MultiKueueConfig of its own name, and {name} does not exist."
            condition = active_condition(policy, False, "ConfigNotFound", message)
        else:
            condition = active_condition(policy, True, "Active", "The policy is in force.")
        conditions = with_condition(policy.conditions, condition, time.time())
        count = len(self._manager.policies.pool(name).clusters)
        if (conditions, count) != (policy.conditions, policy.cluster_count):
            patch: Json = {"status": {"conditions": conditions, "clusters": count}}
            await informer.patch(
                name, "", patch, version=policy.metadata.resource_version, subresource="status"
            )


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
