"""Publishes each DispatchPolicy's status."""

import time
from typing import Any

from multidispatch.api.objects import with_condition
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.resources import DISPATCH_POLICIES, Json
from multidispatch.fleet.conditions import active_condition
from multidispatch.fleet.manager import Manager
from multidispatch.kube.informer import Change
from multidispatch.kube.workqueue import WorkQueue

PERMISSIONS = (Permission(Scope.MANAGER, "patch", DISPATCH_POLICIES, "status"),)


class PolicyStatus:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._queue: WorkQueue[str] = WorkQueue("policy-status", self._report)

    async def run(self) -> None:
        for informer in (self._manager.clusters, self._manager.configs, self._manager.policies.informer):
            informer.on_change.append(self._review)
        self._review()
        await self._queue.run()

    def _review(self, _: Change[Any] | None = None) -> None:
        for policy in self._manager.policies.informer:
            self._queue.add(policy.name)

    async def _report(self, name: str) -> None:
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
