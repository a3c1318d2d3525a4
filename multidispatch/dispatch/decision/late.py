"""An offer to a former winner, where a late create may start the job before we have recorded a run."""

from multidispatch.api.record import Ending, Reason, Run
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Plan, SetRecord
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach


def account_for_offer(seen: Observation, workload: Workload, site: Site, plan: Plan, *, live: bool) -> bool:
    """True if nothing else may happen until we know what became of the offer."""
    record = workload.record.but(offered_again=None)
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
