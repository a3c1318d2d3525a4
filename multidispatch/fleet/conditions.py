"""The Active conditions of MultiKueueClusters and AdmissionChecks, with Kueue's reasons."""

import time
from collections.abc import Callable
from typing import Any

from multidispatch.api.multikueue import AdmissionCheck, Object
from multidispatch.api.names import SIGNATURE
from multidispatch.api.objects import with_condition
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.resources import ADMISSION_CHECKS, CLUSTER_QUEUES, MULTIKUEUE_CLUSTERS, Json, Resource
from multidispatch.api.settings import Settings
from multidispatch.fleet import rivalry
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.fleet.rivalry import Rivalry
from multidispatch.kube.events import Recorder, Subject
from multidispatch.kube.informer import Change, Informer
from multidispatch.kube.tasks import running
from multidispatch.kube.workqueue import WorkQueue

PERMISSIONS = (
    Permission(Scope.MANAGER, "patch", ADMISSION_CHECKS, "status"),
    Permission(Scope.MANAGER, "patch", MULTIKUEUE_CLUSTERS, "status"),
)


class Conditions:
    def __init__(self, fleet: Fleet, settings: Settings, recorder: Recorder) -> None:
        self.on_contest_won: list[Callable[[], None]] = []
        self.rivalries: dict[str, Rivalry] = {}
        self._fleet = fleet
        self._manager = fleet.manager
        self._wiring = fleet.manager.wiring
        self._settings = settings
        self._recorder = recorder
        self._clusters: WorkQueue[str] = WorkQueue("cluster-status", self._report_cluster, concurrency=4)
        self._checks: WorkQueue[str] = WorkQueue("check-status", self._report_check)

    def contested(self, check: AdmissionCheck) -> bool:
        """Whether Kueue answers this check as well, or may still."""
        contest = self.rivalries.get(check.name)
        return rivalry.answered_by_rival(check) or (contest is not None and contest.undecided)

    async def run(self) -> None:
        self._fleet.on_health.append(self._cluster_changed)
        self._manager.clusters.on_change.append(lambda change: self._cluster_changed(change.latest.name))
        self._manager.configs.on_change.append(self._review_checks)
        self._manager.policies.informer.on_change.append(self._review_checks)
        self._wiring.checks.on_change.append(lambda change: self._checks.add(change.latest.name))
        self._wiring.cluster_queues.on_change.append(self._review_checks)
        self._manager.watches.on_health.append(self._review_all)
        self._review_all()
        async with running(self._clusters.run()):
            await self._checks.run()

    def _review_all(self) -> None:
        self._cluster_changed(*(cluster.name for cluster in self._manager.clusters))

    def _cluster_changed(self, *names: str) -> None:
        if self._settings.drop_in:  # Side by side, this status is Kueue's to write.
            for name in names:
                self._clusters.add(name)
        self._review_checks()

    def _review_checks(self, change: Change[Any] | None = None) -> None:
        if change is None or spec_changed(change):
            for check in self._wiring.our_checks():
                self._checks.add(check.name)

    async def _report_cluster(self, name: str) -> None:
        cluster, worker = self._manager.clusters.get(name), self._fleet.workers.get(name)
        if cluster and worker and worker.health.reach is not Reach.CONNECTING:
            up = worker.health.reach is Reach.UP
            reason = (
                "Active" if up else worker.unusable.reason if worker.unusable else "ClientConnectionFailed"
            )
            condition = active_condition(cluster, up, reason, worker.health.message or "Connected")
            await set_condition(self._manager.clusters, cluster, condition)

    async def _report_check(self, name: str) -> None:
        if not (check := self._wiring.our_check(name)):
            self.rivalries.pop(name, None)
            return
        contest = self.rivalries.setdefault(name, Rivalry(retest_after=self._settings.probe_interval * 3))
        was_undecided, pause = contest.undecided, contest.look(check, time.time())
        if contest.proven:
            self._recorder.warn(subject_of(ADMISSION_CHECKS, check), "MultiKueueIsOn", rivalry.WARNING)
        if was_undecided and not contest.undecided:
            for handler in self.on_contest_won:
                handler()
        if pause > 0:
            self._checks.add_after(name, pause)
        elif condition := self._condition_of(check):
            await set_condition(self._wiring.checks, check, condition)
            contest.wrote(check, time.time())

    def _condition_of(self, check: AdmissionCheck) -> Json | None:
        if not (config := self._manager.config_of(check)):
            problem = (
                f"MultiKueueConfig {check.config_name} does not exist."
                if check.config_name
                else "spec.parameters must name a MultiKueueConfig of the group kueue.x-k8s.io."
            )
            return active_condition(check, False, "BadConfig", f"{problem} {SIGNATURE}")
        by_reach: dict[Reach | None, list[str]] = {}
        for name in self._manager.policies.pool(config.name).clusters:
            by_reach.setdefault(self._reach_of(name), []).append(name)
        if Reach.CONNECTING in by_reach:
            return None
        lists = (("Missing", by_reach.get(None)), ("Inactive", by_reach.get(Reach.DOWN)))
        faults = [f"{what} clusters: [{' '.join(clusters)}]." for what, clusters in lists if clusters]
        usable = Reach.UP in by_reach
        reason = "NoUsableClusters" if not usable else "SomeActiveClusters" if faults else "Active"
        return active_condition(
            check, usable, reason, " ".join([*faults, *self._queue_problems(check), SIGNATURE])
        )

    def _reach_of(self, name: str) -> Reach | None:
        return self._fleet.health_for(name, "").reach if self._manager.clusters.get(name) else None

    def _queue_problems(self, check: AdmissionCheck) -> list[str]:
        problems = []
        for queue in self._wiring.cluster_queues:
            attached = any(rule.name == check.name for rule in queue.checks)
            if attached and (problem := self._wiring.problem_with(queue)):
                self._recorder.warn(subject_of(CLUSTER_QUEUES, queue), "Misconfigured", problem)
                problems.append(problem)
        return sorted(problems)[:10]


def spec_changed(change: Change[Any]) -> bool:
    return not (change.old and change.new) or change.old.metadata.generation != change.new.metadata.generation


def subject_of(resource: Resource, target: Object) -> Subject:
    return Subject(resource.api_version, resource.kind, target.name, target.metadata.uid)


async def set_condition(informer: Informer[Any], target: Object, condition: Json) -> None:
    conditions = with_condition(target.conditions, condition, time.time())
    if conditions != target.conditions:
        patch = {"status": {"conditions": conditions}}
        await informer.patch(
            target.name, "", patch, version=target.metadata.resource_version, subresource="status"
        )


def active_condition(target: Object, active: bool, reason: str, message: str) -> Json:
    return {
        "type": "Active",
        "status": str(active),
        "reason": reason,
        "message": message,
        "observedGeneration": target.metadata.generation,
    }
