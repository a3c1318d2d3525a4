"""Step 7, and everything else that takes our objects off the workers."""

from collections.abc import Sequence

from multidispatch.api import names
from multidispatch.api.policy import OnWorkerLost
from multidispatch.api.workload import Copy
from multidispatch.dispatch.actions import Delete, Plan, Update
from multidispatch.dispatch.decision.mirror import clear_activity
from multidispatch.dispatch.decision.winner import is_live_offer, runs_unrecorded
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach
from multidispatch.kinds.job import Job

LINGER = 30.0
"""How long a worker's own garbage collector gets to delete a finished job's Workload."""


def clean_up(seen: Observation, plan: Plan) -> None:
    """The result is on the manager. One request per job: its Workload goes with it."""
    retained = _retaining_cluster(seen, plan)
    for site in seen.sites.values():
        if not site.up or site.name == retained:
            continue
        jobs = [job for job in site.jobs if _may_remove(seen, job)]
        for job in jobs:
            if not job.deleting:
                plan.on(site.name, Delete(job))
            else:
                _let_go(site, job, plan)
        if all(job.deleting for job in jobs):
            lingering = seen.now >= seen.notes.cleaned_at + LINGER
            copies = [copy for copy in site.copies if _may_remove(seen, copy)]
            remove(site, (), [copy for copy in copies if lingering or not copy.owners], plan)
            if copies and not lingering:
                plan.look_again(seen.notes.cleaned_at + LINGER)


def _retaining_cluster(seen: Observation, plan: Plan) -> str | None:
    """Where the finished job stays for inspection, if it still does."""
    workload, run, period = seen.workload, seen.run, seen.rules.policy.retain_finished
    if not (period and workload and run and seen.kind) or seen.kind.runs_on_when_finished:
        return None
    site, until = seen.sites[run.cluster], (workload.finished_at or seen.now) + period
    if seen.now >= until or site.draining or not site.jobs or not all(job.result for job in site.jobs):
        return None
    plan.look_again(until)
    return site.name


def sweep(seen: Observation, plan: Plan) -> None:
    """Removes whatever is neither the recorded run nor a live offer."""
    workload, run = seen.workload, seen.run
    for site in seen.sites.values():
        if not site.up:
            continue
        if run and site is seen.sites[run.cluster]:
            # The run's own objects are for the run to stop, in its own order.
            jobs = [job for job in site.jobs if job.source_id not in seen.sources]
            copies = [copy for copy in site.copies if copy.source_id not in seen.sources]
        else:
            offer = site.copy_of(workload) if workload and not run else None
            live = offer if workload and offer and is_live_offer(seen, workload, site, offer) else None
            spared = live and runs_unrecorded(seen, site, live)
            jobs = [job for job in site.jobs if not (spared and job.source_id in seen.sources)]
            copies = [copy for copy in site.copies if copy is not live]
        removable = [job for job in jobs if _may_remove(seen, job)]
        if len(removable) < len(jobs):
            copies = []  # Deleting its Workload would stop a job that garbage collection has yet to judge.
        remove(site, removable, [copy for copy in copies if _may_remove(seen, copy)], plan)


def remove(site: Site, jobs: Sequence[Job], copies: Sequence[Copy], plan: Plan) -> None:
    """Stops jobs, then deletes Workloads. A result that has only just arrived makes the deletion fail."""
    for job in jobs:
        if not job.deleting:
            plan.on(site.name, Delete(job, unless_changed=True, wait_for_pods=True))
        else:
            _let_go(site, job, plan)
    if not all(job.deleting for job in jobs):
        return
    for copy in copies:
        if not copy.deleting:
            plan.on(site.name, Delete(copy))
        elif not jobs:
            _let_go(site, copy, plan)


def _let_go(site: Site, target: Job | Copy, plan: Plan) -> None:
    """Kueue never takes its finalizer off a Pod whose Workload is gone, nor always off the Workload."""
    others = [finalizer for finalizer in target.finalizers if finalizer not in names.FINALIZERS]
    if len(others) < len(target.finalizers):
        plan.on(site.name, Update(target, {"metadata": {"finalizers": others}}))


def release_abandoned(seen: Observation, plan: Plan) -> None:
    """A job whose Workload was deleted, and its record with it.

    Kueue makes no new Workload while the job looks active. So it stays so until no worker can be running it.
    """
    for site in seen.sites.values():
        if site.up:
            if any(remote for _, remote in seen.pairs(site)):
                return
        elif site.health.reach is Reach.CONNECTING or seen.on_worker_lost is OnWorkerLost.WAIT:
            plan.waiting = any(job.active for job in seen.members)
            return
        elif seen.now < (deadline := seen.lost_since(site) + seen.rules.lost_timeout):
            plan.waiting = any(job.active for job in seen.members)
            plan.look_again(deadline)
            return
    clear_activity(seen, plan)


def _may_remove(seen: Observation, remote: Job | Copy) -> bool:
    """An orphan whose source we did not see deleted is left to garbage collection."""
    return remote.source_id in seen.sources or remote.source_id in seen.notes.condemned
