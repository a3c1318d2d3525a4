"""Keeps a manager's ClusterQueue at the sum of the quota behind it on the workers."""

import asyncio
import time
from collections import Counter

import structlog

from multidispatch.api.objects import dig, with_condition
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.policy import QuotaManagement
from multidispatch.api.quantity import format_quantity
from multidispatch.api.queues import ClusterQueue, Slot
from multidispatch.api.resources import CLUSTER_QUEUES
from multidispatch.api.settings import Settings
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.fleet.inventory import Inventory
from multidispatch.fleet.policies import Pool
from multidispatch.kube.tasks import running
from multidispatch.kube.workqueue import WorkQueue

log = structlog.get_logger()

CONDITION = "MultiKueueManagerQuotaAutomation"
LOOK_EVERY = 2.0
"""Looking reads only caches."""

PERMISSIONS = (
    Permission(Scope.MANAGER, "get patch", CLUSTER_QUEUES),
    Permission(Scope.MANAGER, "patch", CLUSTER_QUEUES, "status"),
)


class QuotaFollower:
    def __init__(self, fleet: Fleet, settings: Settings) -> None:
        self._fleet = fleet
        self._manager = fleet.manager
        self._wiring = fleet.manager.wiring
        self._lost_timeout = settings.worker_lost_timeout
        self._queue: WorkQueue[str] = WorkQueue("quota", self._follow)

    async def run(self) -> None:
        async with running(self._queue.run()):
            while True:
                for queue in self._wiring.cluster_queues:
                    self._queue.add(queue.name)
                await asyncio.sleep(LOOK_EVERY)

    async def _follow(self, name: str) -> None:
        queue = self._wiring.cluster_queues.get(name)
        check = (
            next(filter(None, (self._wiring.our_check(rule.name) for rule in queue.checks)), None)
            if queue
            else None
        )
        if not (queue and check and (config := self._manager.config_of(check))):
            return
        pool = self._manager.policies.pool(config.name)
        if QuotaManagement.AUTOMATED not in (config.quota_management, pool.policy.quota_management):
            if queue.condition(CONDITION).get("status") == "True":
                await self._report(queue, "NotRequested", "Quota is managed by hand.")
            return
        routes = [
            (one.name, one.metadata.namespace)
            for one in self._wiring.local_queues
            if one.cluster_queue == name
        ]
        if not routes or pool.problem:
            await self._report(
                queue, "UnsupportedConfiguration", pool.problem or "No LocalQueue leads to this queue."
            )
            return
        totals, complete = self._sum(pool, routes)
        wanted = {slot: _share(slot, queue, totals) for slot in queue.quotas}
        if not complete:  # A short break, or a restart of ours, must not look like a smaller fleet.
            wanted = {slot: max(amount, queue.quotas[slot].nominal_quota) for slot, amount in wanted.items()}
        if any(queue.quotas[slot].nominal_quota != amount for slot, amount in wanted.items()):
            await self._set_quota(queue, wanted)
        await self._report(queue, "QuotaAutomated", "Quota follows the sum of the workers' quota.")

    def _sum(self, pool: Pool, routes: list[tuple[str, str]]) -> tuple[Counter[Slot], bool]:
        """The workers' quota, and whether every worker that is not lost could be counted."""
        totals: Counter[Slot] = Counter()
        complete, timeout = True, pool.policy.worker_lost.timeout or self._lost_timeout
        template = pool.policy.follow.namespace
        for name in pool.clusters:
            worker, health = self._fleet.workers.get(name), self._fleet.health_for(name, "")
            if (
                worker
                and worker.connection
                and health.reach is Reach.UP
                and worker.connection.inventory.readable
            ):
                totals += _quota_behind(
                    worker.connection.inventory, routes, template.cluster_queue_on(name) if template else ""
                )
            elif self._manager.clusters.get(name):
                since = max(health.down_since or time.time(), self._manager.watches.last_failure)
                complete = complete and time.time() > since + timeout
        return totals, complete

    async def _set_quota(self, queue: ClusterQueue, wanted: dict[Slot, int]) -> None:
        raw = await self._manager.client.get(CLUSTER_QUEUES, queue.name)
        groups = dig(raw, "spec.resourceGroups", [])
        for flavor in (flavor for group in groups for flavor in group["flavors"]):
            for quota in flavor["resources"]:
                if (amount := wanted.get((flavor["name"], quota["name"]))) is not None:
                    quota["nominalQuota"] = format_quantity(amount)
        patch, version = {"spec": {"resourceGroups": groups}}, raw["metadata"]["resourceVersion"]
        await self._wiring.cluster_queues.patch(queue.name, "", patch, version=version)
        log.info("quota follows the workers", cluster_queue=queue.name)

    async def _report(self, queue: ClusterQueue, reason: str, message: str) -> None:
        condition = {
            "type": CONDITION,
            "status": str(reason == "QuotaAutomated"),
            "reason": reason,
            "message": message,
        }
        stored = [one for one in queue.conditions if one["type"] == CONDITION]
        if (conditions := with_condition(stored, condition, time.time())) != stored:
            body = CLUSTER_QUEUES.new(queue.name, status={"conditions": conditions})
            self._wiring.cluster_queues.remember(
                await self._manager.client.apply(CLUSTER_QUEUES, body, subresource="status")
            )


def _quota_behind(inventory: Inventory, routes: list[tuple[str, str]], new_queue: str) -> Counter[Slot]:
    """`new_queue` is where a LocalQueue would lead if the first offer created it."""
    found = (inventory.local_queues.get(*route) for route in routes)
    reached = {local.cluster_queue if local else new_queue for local in found}
    totals: Counter[Slot] = Counter()
    for queue in filter(None, map(inventory.cluster_queues.get, reached)):
        totals.update({slot: quota.nominal_quota for slot, quota in queue.quotas.items()})
    return totals


def _share(slot: Slot, queue: ClusterQueue, totals: Counter[Slot]) -> int:
    """Flavors are matched by name. A resource's only flavor on the manager stands for all of the workers'."""
    resource = slot[1]
    if sum(other == resource for _, other in queue.quotas) > 1:
        return totals[slot]
    return sum(amount for (_, other), amount in totals.items() if other == resource)
