"""An elastic job grows through a new Workload, on the worker where it already runs."""

from multidispatch.api.record import Run
from multidispatch.api.workload import Copy, Workload
from multidispatch.dispatch.actions import Delete, Offer, Plan, SetRecord
from multidispatch.dispatch.decision.edits import is_supplied
from multidispatch.dispatch.decision.explain import explain
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.placement.rank import retry_at


def hand_over(seen: Observation, replaced: Workload, plan: Plan) -> bool:
    """An elastic job that grows gets a new Workload, which takes over the run. False if there is none."""
    successor = next((one for one in seen.family if not one.finished), None)
    stopped = any(one.evicted or not one.active for one in (replaced, successor) if one)
    if successor and (successor.reserved_at or stopped):
        plan.write(SetRecord(successor, replaced.record))
    return successor is not None


def grow(seen: Observation, workload: Workload, run: Run, site: Site, current: Copy, plan: Plan) -> None:
    """Offers the larger Workload to the run's own worker. The job runs on under `current` meanwhile."""
    drop_replaced_copies(seen, workload, run, site, plan)
    larger = site.copy_of(workload)
    if larger and larger.admitted and not larger.trouble:
        if is_supplied(seen, workload, site, larger, plan):
            plan.write(SetRecord(workload, workload.record.but(run=run.but(copy_uid=larger.uid))))
    else:
        holder = next((one for one in site.copies if one.admitted and not one.finished), current)
        wait = keep_offer(seen, Offer(workload, replaces=holder.name), site, plan)
        explain(
            seen, workload, f"Waiting to grow on {site.name}: {wait}", plan, since=workload.reserved_at or 0
        )


def keep_offer(seen: Observation, offer: Offer, site: Site, plan: Plan) -> str:
    """Keeps a copy on a worker that is already chosen, and returns what it is waiting for."""
    copy, refusal = site.copy_of(offer.workload), seen.notes.refusals.get(site.name)
    resized = copy and not copy.admitted and copy.counts != offer.workload.counts
    if copy and (resized or copy.finished or not copy.active) and not copy.deleting:
        plan.on(site.name, Delete(copy, unless_changed=True))
    elif copy is None and refusal and seen.now < retry_at(refusal):
        plan.look_again(retry_at(refusal))
    elif copy is None:
        plan.on(site.name, offer)
    return (copy.waiting_for or copy.trouble if copy else refusal and refusal.message) or "no answer yet"


def drop_replaced_copies(seen: Observation, workload: Workload, run: Run, site: Site, plan: Plan) -> None:
    in_use = {workload.name, *(job.workload for job in site.jobs)}
    for copy in site.copies:
        idle = copy.finished or not copy.admitted
        if idle and copy.name not in in_use and copy.uid != run.copy_uid and not copy.deleting:
            plan.on(site.name, Delete(copy, unless_changed=True))
