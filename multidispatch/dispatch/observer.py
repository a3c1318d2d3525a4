"""Gathers an Observation from the caches. It makes no request."""

import time
from functools import partial

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.objects import JobKey
from multidispatch.api.policy import OnWorkerLost
from multidispatch.api.settings import Settings
from multidispatch.api.workload import Workload
from multidispatch.dispatch.notes import Notes
from multidispatch.dispatch.observation import Observation, Rules, Site
from multidispatch.dispatch.placer import Placer
from multidispatch.fleet.conditions import Conditions
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.policies import Pool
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
        pool = self._manager.policies.pool(check.config_name if check else None)
        # An active job without a Workload has lost its record, and could be on any of its clusters.
        unaccounted = all(workload.deleting for workload in workloads) and any(job.active for job in jobs)
        return Observation(
            now=time.time(),
            key=key,
            kind=self._manager.kinds.get(key.kind),
            rules=self._rules(name, check, pool, workloads),
            workloads=workloads,
            jobs=jobs,
            sites=self._sites(key, workloads, notes, pool.clusters if unaccounted else ()),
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
                behind = self._wiring.check_behind(job.queue, key.namespace)
                if behind and not job.problem and not self._manager.is_shadow(job):
                    return behind.name
        return ""

    def _rules(
        self, name: str, check: AdmissionCheck | None, pool: Pool, workloads: tuple[Workload, ...]
    ) -> Rules:
        problem = None
        for workload in workloads:
            dispatching = [one.name for one in workload.checks if self._wiring.dispatches(one.name)]
            if len(dispatching) > 1:
                problem = two_checks_problem(workload.cluster_queue, dispatching)
        on_worker_lost = pool.policy.worker_lost.policy or self._settings.on_worker_lost
        if pool.problem or check is None:
            on_worker_lost = OnWorkerLost.WAIT  # The policy that we cannot see may say so.
        paused = f"Dispatch is paused on {name}." if check and check.is_marked(names.PAUSED) else pool.problem
        return Rules(
            check=name,
            origin=self._settings.own_origin,
            lost_timeout=pool.policy.worker_lost.timeout or self._settings.worker_lost_timeout,
            on_worker_lost=on_worker_lost,
            start_timeout=self._settings.start_timeout,
            policy=pool.policy,
            paused=paused,
            problem=problem,
        )

    def _sites(
        self, key: JobKey, workloads: tuple[Workload, ...], notes: Notes, anywhere: tuple[str, ...]
    ) -> dict[str, Site]:
        # Without our mark, an object is ours only if one of our Workloads has, or just had, its name.
        vouched = notes.condemned.union(workload.name for workload in workloads)
        copies = [
            (at, one) for at, one in self._fleet.copies.located(key) if one.source or one.name in vouched
        ]
        jobs = [
            (at, one) for at, one in self._fleet.jobs.located(key) if one.source or one.workload in vouched
        ]
        clusters = {*anywhere, *(at for at, _ in (*copies, *jobs))}.union(
            *(one.clusters for one in workloads)
        )
        sites = {
            name: Site(
                name,
                self._fleet.health_for(name, key.kind),
                tuple(copy for at, copy in copies if at == name),
                tuple(job for at, job in jobs if at == name),
                cordoned=bool((listed := self._manager.clusters.get(name)) and listed.why_closed),
                draining=bool(listed and listed.draining),
            )
            for name in sorted(clusters)
        }
        for workload in workloads:
            if (run := workload.record.run) and not self._manager.clusters.get(run.cluster):
                # The run's worker may have been joined again under a new name.
                for at, copy in copies:
                    if copy.uid == run.copy_uid and at in sites:
                        sites[run.cluster] = sites.pop(at)
        return sites
