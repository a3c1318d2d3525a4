"""Step 3: the first copy to be admitted wins, and the Workload records it before anything can run."""

from datetime import UTC, datetime

from multidispatch.api.record import KEPT_ATTEMPTS, Run
from multidispatch.api.workload import Copy, Workload
from multidispatch.dispatch.actions import Nominate, Plan, SetRecord
from multidispatch.dispatch.decision.explain import explain
from multidispatch.dispatch.observation import Observation, Site


def record_winner(seen: Observation, workload: Workload, plan: Plan) -> bool:
    admitted = [
        (not runs_unrecorded(seen, site, copy), copy.admitted_at, site.name, copy)
        for site in seen.sites.values()
        if site.up and (copy := site.copy_of(workload)) and copy.admitted and not copy.trouble
        if is_live_offer(seen, workload, site, copy)
        and (not site.cordoned or runs_unrecorded(seen, site, copy))
    ]
    if not admitted:
        return False
    is_new, _, cluster, copy = min(admitted)
    if is_new and seen.rules.paused:
        return False
    if leftovers := [site.name for site in seen.sites.values() if site.up and site.jobs and is_new]:
        explain(seen, workload, f"Waiting for an earlier run to leave {', '.join(leftovers)}.", plan)
    elif cluster not in workload.nominated:
        plan.write(Nominate(workload, (cluster,)))
    else:
        run = Run(cluster=cluster, copy_uid=copy.uid, check=seen.rules.check, origin=seen.rules.origin)
        # Refusals are kept for the user, but never push out an attempt that reached a worker.
        told = {(one.cluster, one.message) for one in workload.record.attempts}
        setbacks = [
            one for one in seen.notes.setbacks(cluster, seen.now) if (one.cluster, one.message) not in told
        ]
        record = workload.record.after(*setbacks[: KEPT_ATTEMPTS - len(workload.record.attempts)])
        if seen.rules.policy.deadline or seen.rules.policy.tiers:
            record = record.but(waiting_since=datetime.fromtimestamp(waiting_since(workload), UTC))
        plan.write(SetRecord(workload, record.but(run=run, offered_again=None)))
    return True


def is_live_offer(seen: Observation, workload: Workload, site: Site, copy: Copy) -> bool:
    """Whether the copy may still win. One that the job is already running under needs no nomination."""
    spent = any(attempt.copy_uid == copy.uid for attempt in workload.record.attempts)
    outdated = copy.source is not None and copy.source.spec != workload.spec_digest
    invited = not copy.owners and site.name in workload.nominated and not copy.finished and copy.active
    # A manager restored from a backup may not have given the job quota yet.
    wanted = workload.active and not workload.finished and workload.evicted is None
    possible = copy is site.copy_of(workload) and not (copy.deleting or spent or outdated)
    return possible and ((invited and workload.may_run) or (wanted and runs_unrecorded(seen, site, copy)))


def runs_unrecorded(seen: Observation, site: Site, copy: Copy) -> bool:
    """Kueue's MultiKueue starts a job before it records where, and a restored manager may have forgotten."""
    jobs = [remote for _, remote in seen.pairs(site) if remote]
    return copy.admitted and not copy.trouble and bool(jobs) and not any(job.deleting for job in jobs)


def waiting_since(workload: Workload) -> float:
    recorded = workload.record.waiting_since
    return recorded.timestamp() if recorded else workload.reserved_at or 0.0
