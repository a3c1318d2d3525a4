"""Gathers an Observation from the caches. It makes no request."""

import time
from functools import partial

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.objects import JobKey
from multidispatch.api.settings import Settings
from multidispatch.api.workload import Workload
from multidispatch.dispatch.notes import Notes
from multidispatch.dispatch.observation import Observation, Rules, Site
from multidispatch.dispatch.placer import Placer
from multidispatch.fleet.conditions import Conditions
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.wiring import two_checks_problem
from multidispatch.kinds.job import Job


class Observer:
    def __init__(self, fleet: Fleet, conditions: Conditions, placer: Placer, settings: Settings) -> None:
        self._fleet = fleet
        self._manager = fleet.manager
        self._wiring = fleet.manager.wiring
        self._conditions = conditions
        self._placer = placer
        self._settings = settings

    def observe(self, key: JobKey, notes: Notes) -> Observation | None:
        """None for a job that is not ours to decide on."""
        workloads, jobs = self._manager.workloads_by_job.get(key), self._manager.jobs_by_key.get(key)
        name = self._check_name(key, workloads, jobs)
        check = self._wiring.our_check(name)
        if not self._manager.knows(key.kind) or (check and self._conditions.contested(check)):
            return None
        if not name:
            # All that can be ours is what we left on workers for an earlier job of this name.
            if any(view.source_id == one.name for one in workloads for view in self._fleet.copies.get(key)):
                return None
            jobs = jobs if not workloads and key in self._fleet.jobs else ()
            workloads = ()
        return Observation(
            now=time.time(),
            key=key,
            kind=self._manager.kinds.get(key.kind),
            rules=self._rules(name, check, workloads),
            workloads=workloads,
            jobs=jobs,
            sites=self._sites(key, workloads, jobs),
            manager_failed_at=self._manager.watches.last_failure,
            notes=notes,
            place=partial(self._placer.place, (check and check.config_name) or ""),
        )

    def _check_name(self, key: JobKey, workloads: tuple[Workload, ...], jobs: tuple[Job, ...]) -> str:
        for workload in workloads:
            # A run stays ours even if its check is deleted or taken off the queue.
            if (run := workload.record.run) and run.origin == self._settings.own_origin:
                return run.check
            for check in workload.checks:
                if self._wiring.our_check(check.name):
                    return check.name
        # Without quota a Workload may list no checks, and a job may have lost its Workload.
        if all(workload.reserved_at is None for workload in workloads):
            for job in jobs:
                if not job.problem and (behind := self._wiring.check_behind(job.queue, key.namespace)):
                    return behind.name
        return ""

    def _rules(self, name: str, check: AdmissionCheck | None, workloads: tuple[Workload, ...]) -> Rules:
        problem = None
        for workload in workloads:
            dispatching = [one.name for one in workload.checks if self._wiring.dispatches(one.name)]
            if len(dispatching) > 1:
                problem = two_checks_problem(workload.cluster_queue, dispatching)
        pool = self._manager.policies.pool(check.config_name if check else None)
        paused = f"Dispatch is paused on {name}." if check and check.is_marked(names.PAUSED) else pool.problem
        return Rules(
            check=name,
            origin=self._settings.own_origin,
            lost_timeout=pool.policy.worker_lost.timeout or self._settings.worker_lost_timeout,
            on_worker_lost=pool.policy.worker_lost.policy or self._settings.on_worker_lost,
            start_timeout=self._settings.start_timeout,
            policy=pool.policy,
            paused=paused,
            problem=problem,
        )

    def _sites(self, key: JobKey, workloads: tuple[Workload, ...], jobs: tuple[Job, ...]) -> dict[str, Site]:
        copies, remote_jobs = self._fleet.copies.located(key), self._fleet.jobs.located(key)
        clusters = {cluster for cluster, _ in (*copies, *remote_jobs)}
        for workload in workloads:
            clusters.update(workload.clusters)
        if all(workload.deleting for workload in workloads) and any(job.active for job in jobs):
            clusters.update(cluster.name for cluster in self._manager.clusters)  # It could be anywhere.
        return {
            name: Site(
                name,
                self._fleet.health_for(name, key.kind),
                tuple(copy for cluster, copy in copies if cluster == name),
                tuple(job for cluster, job in remote_jobs if cluster == name),
                cordoned=bool((listed := self._manager.clusters.get(name)) and listed.why_closed),
                draining=bool(listed and listed.draining),
            )
            for name in sorted(clusters)
        }
