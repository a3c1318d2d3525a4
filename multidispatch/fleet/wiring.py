"""Which of the manager's queues lead to us. Every replica keeps this, for the webhook."""

from typing import TypeVar

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck, Object
from multidispatch.api.permissions import READ, Permission, Scope
from multidispatch.api.queues import ClusterQueue, LocalQueue
from multidispatch.api.resources import ADMISSION_CHECKS, CLUSTER_QUEUES, LOCAL_QUEUES
from multidispatch.kube.informer import Informer
from multidispatch.kube.watches import Watches

Found = TypeVar("Found", bound=Object)

PERMISSIONS = (
    Permission(Scope.MANAGER, READ, ADMISSION_CHECKS),
    Permission(Scope.MANAGER, READ, CLUSTER_QUEUES),
    Permission(Scope.MANAGER, READ, LOCAL_QUEUES),
)


class Wiring:
    def __init__(self, watches: Watches, controller_name: str) -> None:
        self.checks = watches.add(ADMISSION_CHECKS, AdmissionCheck.model_validate)
        self.cluster_queues = watches.add(CLUSTER_QUEUES, ClusterQueue.model_validate)
        self.local_queues = watches.add(LOCAL_QUEUES, LocalQueue.model_validate)
        self._controller_name = controller_name

    @property
    def synced(self) -> bool:
        return all(one.synced.is_set() for one in (self.checks, self.cluster_queues, self.local_queues))

    def our_check(self, name: str) -> AdmissionCheck | None:
        check = self.checks.get(name)
        return check if check and check.controller_name == self._controller_name else None

    def our_checks(self) -> list[AdmissionCheck]:
        return [check for check in self.checks if check.controller_name == self._controller_name]

    def dispatches(self, name: str) -> bool:
        """Whether the check sends jobs to other clusters, through us or through Kueue."""
        check = self.checks.get(name)
        return check is not None and check.controller_name in (self._controller_name, names.MULTIKUEUE)

    def check_behind(self, queue: str, namespace: str) -> AdmissionCheck | None:
        local = self.local_queues.get(queue, namespace)
        cluster_queue = self.cluster_queues.get(local.cluster_queue) if local else None
        checks = (self.our_check(rule.name) for rule in (cluster_queue.checks if cluster_queue else ()))
        return next(filter(None, checks), None)

    async def leads_to_us(self, queue: str, namespace: str) -> bool:
        """Reads what the cache lacks, since a job may be submitted in the same breath as its queue."""
        if local := await _find(self.local_queues, queue, namespace):
            cluster_queue = await _find(self.cluster_queues, local.cluster_queue)
            for rule in cluster_queue.checks if cluster_queue else ():
                await _find(self.checks, rule.name)
        return self.check_behind(queue, namespace) is not None

    def problem_with(self, queue: ClusterQueue) -> str | None:
        """A way of attaching our check that cannot work."""
        ours = [rule for rule in queue.checks if self.our_check(rule.name)]
        dispatching = [rule.name for rule in queue.checks if self.dispatches(rule.name)]
        if ours and len(dispatching) > 1:
            return two_checks_problem(queue.name, dispatching)
        if ours and ours[0].on_flavors and (bare := queue.flavor_names - set(ours[0].on_flavors)):
            return (
                f"ClusterQueue {queue.name} applies check {ours[0].name} to some flavors only, so jobs given "
                f"{', '.join(sorted(bare))} would never run. Remove onFlavors from the check."
            )
        return None


def two_checks_problem(queue: str, checks: list[str]) -> str:
    return (
        f"ClusterQueue {queue} has several checks that dispatch ({', '.join(sorted(checks))}), "
        "and each would run the job. Keep one."
    )


async def _find(informer: Informer[Found], name: str, namespace: str = "") -> Found | None:
    if name and not informer.get(name, namespace):
        await informer.refresh(name, namespace)
    return informer.get(name, namespace)
