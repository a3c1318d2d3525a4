"""An offer to a former winner, where a late create may start the job before we have recorded a run."""

from multidispatch.api.record import Ending, Reason, Run
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Delete, Plan, SetRecord
from multidispatch.dispatch.decision.winner import is_live_offer
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach
from multidispatch.placement.request import Placement

LATE_CREATE_WINDOW = 600.0
"""How long a stale leader's request to create the job might still arrive on a former winner."""


def recent_winners(seen: Observation, workload: Workload, plan: Plan) -> frozenset[str]:
    until = {
        attempt.cluster: attempt.ended.timestamp() + LATE_CREATE_WINDOW
        for attempt in workload.record.attempts
        if attempt.copy_uid and seen.now < attempt.ended.timestamp() + LATE_CREATE_WINDOW
    }
    if until:
        plan.look_again(min(until.values()))
    return frozenset(until)


def withdraw_first(
    seen: Observation, workload: Workload, former_winners: frozenset[str], placement: Placement, plan: Plan
) -> bool:
    """Its offer must go before the nomination does, and only if it has not been admitted meanwhile."""
    for cluster in former_winners.intersection(workload.nominated).difference(placement.clusters):
        site = seen.sites[cluster]
        if site.up and (copy := site.copy_of(workload)) and is_live_offer(seen, workload, site, copy):
            plan.on(cluster, Delete(copy, unless_changed=True))
            return True
    return False


def account_for_offer(seen: Observation, workload: Workload, site: Site, plan: Plan) -> bool:
    """True if nothing else may happen until we know what became of the offer."""
    record = workload.record.but(offered_again=None)
    live = any(is_live_offer(seen, workload, site, copy) for copy in site.copies)
    if site.health.reach is Reach.DOWN:
        copy = site.copy_of(workload)
        run = Run(
            cluster=site.name,
            copy_uid=copy.uid if copy else f"unseen-{workload.version}",
            check=seen.rules.check,
            origin=seen.rules.origin,
            ending=Ending(reason=Reason.LOST, message="the worker was lost while the job could start there"),
        )
        plan.write(SetRecord(workload, record.but(run=run)))
    elif site.up and (live or site.name in workload.nominated):
        return False
    elif site.up and not (site.copy_of(workload) or any(job.source_id in seen.sources for job in site.jobs)):
        plan.write(SetRecord(workload, record))
    return True
