"""A job that no worker has taken yet: what each is waiting for, and the deadline."""

from multidispatch.api.duration import format_duration
from multidispatch.api.workload import CheckState, Workload
from multidispatch.dispatch.actions import Plan, SetCheck
from multidispatch.dispatch.decision.explain import explain, waiting_for
from multidispatch.dispatch.decision.winner import is_live_offer, waiting_since
from multidispatch.dispatch.observation import Observation
from multidispatch.fleet.health import UNKNOWN
from multidispatch.placement.request import Placement


def explain_wait(
    seen: Observation, workload: Workload, placement: Placement, offered_at: float, plan: Plan
) -> None:
    if (reasons := _reasons(seen, workload, placement)) is not None:
        since = max(offered_at, workload.reserved_at or 0)
        explain(seen, workload, seen.rules.paused or waiting_for(reasons), plan, since=since)


def reject_if_overdue(seen: Observation, workload: Workload, placement: Placement, plan: Plan) -> bool:
    deadline = seen.rules.policy.deadline
    if deadline is None or seen.rules.paused:
        return False
    due, reasons = waiting_since(workload) + deadline, _reasons(seen, workload, placement)
    # A job that waited only because we were down, or paused, still gets its first offer.
    untried = placement.clusters and not (
        seen.notes.offered_at or workload.nominated or workload.record.attempts
    )
    if seen.now < due or reasons is None or untried:
        plan.look_again(max(due, seen.now + 1))
        return False
    headline = f"No cluster took the job within {format_duration(deadline)}."
    plan.write(SetCheck(workload, CheckState.REJECTED, waiting_for(reasons, headline)))
    return True


def _reasons(seen: Observation, workload: Workload, placement: Placement) -> dict[str, str] | None:
    """In each cluster's own words, where it has an offer. None until we know about them all."""
    if not placement.complete or UNKNOWN.message in placement.barred.values():
        return None
    reasons = {name: one.reason or "not offered yet" for name, one in placement.estimates.items()}
    for name in workload.nominated:
        site = seen.sites[name]
        if (copy := site.copy_of(workload)) and is_live_offer(seen, workload, site, copy):
            reasons[name] = copy.waiting_for or "offered, with no answer yet"
        elif site.jobs or site.copies:
            reasons[name] = "an earlier copy is still there"
        else:
            reasons[name] = "the offer has not been accepted yet"
    return reasons | placement.barred
