"""Steps 1 and 2: nominate clusters, and offer each a copy of the Workload."""

from itertools import islice

from multidispatch.api.wishes import read_wishes
from multidispatch.api.workload import CheckState, Workload
from multidispatch.dispatch.actions import (
    ClearPlacement,
    Delete,
    Nominate,
    NoteRefusal,
    Offer,
    Plan,
    SetCheck,
    SetRecord,
)
from multidispatch.dispatch.decision.edits import forward_to_copy
from multidispatch.dispatch.decision.gates import open_a_gate
from multidispatch.dispatch.decision.late import account_for_offer, recent_winners, withdraw_first
from multidispatch.dispatch.decision.mirror import clear_activity
from multidispatch.dispatch.decision.wait import explain_wait, reject_if_overdue
from multidispatch.dispatch.decision.winner import is_live_offer, record_winner, waiting_since
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach
from multidispatch.kinds.registry import why_unknown
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Placement, Request


def find_a_worker(seen: Observation, workload: Workload, plan: Plan) -> None:
    state = workload.check(seen.rules.check).state
    if workload.finished or state not in (CheckState.PENDING, CheckState.READY):
        return
    if (cluster := workload.record.offered_again) and account_for_offer(
        seen, workload, seen.sites[cluster], plan
    ):
        return
    if problem := _problem(seen, workload):
        plan.write(SetCheck(workload, CheckState.REJECTED, problem))
    elif not workload.may_run:
        if workload.nominated or workload.cluster_name:
            plan.write(ClearPlacement(workload))
        elif not workload.active and workload.record.waiting_since:
            plan.write(SetRecord(workload, workload.record.but(waiting_since=None)))
        if not any(site.jobs for site in seen.sites.values() if site.up):
            clear_activity(seen, plan)
    elif seen.members and workload.replica == 0 and seen.other_checks_are_ready(workload):
        plan.waiting = True
        if not record_winner(seen, workload, plan):
            _make_offers(seen, workload, plan)


def _problem(seen: Observation, workload: Workload) -> str | None:
    if not workload.job.kind:
        return "This Workload has no owner, so there is no job to dispatch. Submit a job instead."
    if seen.kind is None:
        return why_unknown(workload.job.kind)
    problems = (job.problem or read_wishes(job.wishes).problem for job in seen.members)
    return seen.rules.problem or next(filter(None, problems), None)


def _make_offers(seen: Observation, workload: Workload, plan: Plan) -> None:
    if any(seen.sites[cluster].health.reach is Reach.CONNECTING for cluster in workload.nominated):
        return
    request = _request(seen, workload, recent_winners(seen, workload, plan))
    placement = Placement() if seen.rules.paused else seen.place(seen, request)
    if placement.again_at:
        plan.look_again(placement.again_at)
    if reject_if_overdue(seen, workload, placement, plan):
        return
    if set(placement.clusters) != set(workload.nominated):
        if not withdraw_first(seen, workload, request.former_winners, placement, plan):
            plan.write(_nomination(workload, placement))
        return
    invited = [cluster for cluster in workload.nominated if cluster not in placement.barred]
    for site in (seen.sites[cluster] for cluster in workload.nominated if cluster in placement.barred):
        if site.up and (copy := site.copy_of(workload)) and is_live_offer(seen, workload, site, copy):
            plan.on(site.name, Delete(copy, unless_changed=True))  # Someone else's nomination stays.
    if (again := request.former_winners.intersection(invited)) and not workload.record.offered_again:
        plan.write(SetRecord(workload, workload.record.but(offered_again=min(again))))
        return
    out = {site.name for site in seen.sites.values() if site.up and site.copies}
    for cluster in invited:
        # A late create adopts any admitted copy of its name, so a former winner gets an offer only alone.
        rivals = (out - {cluster}) if cluster in request.former_winners else (out & request.former_winners)
        leaving = cluster in placement.one_at_a_time and not out.issubset(workload.nominated)
        _offer(seen, workload, seen.sites[cluster], plan, hold=bool(rivals) or leaving)
    if orchestrated := seen.rules.policy.orchestrated_preemption:
        open_a_gate(seen, workload, orchestrated.interval, plan)
    explain_wait(seen, workload, placement, request.offered_at, plan)


def _request(seen: Observation, workload: Workload, former_winners: frozenset[str]) -> Request:
    copies = {name: copy for name in workload.nominated if (copy := seen.sites[name].copy_of(workload))}
    return Request(
        now=seen.now,
        waiting_since=waiting_since(workload),
        nominated=workload.nominated,
        offered_at=seen.notes.offered_at or max((copy.created for copy in copies.values()), default=0.0),
        tried=seen.notes.tried,
        declined=frozenset(name for name, copy in copies.items() if copy.declined),
        preempting=frozenset(name for name, copy in copies.items() if copy.preempting),
        attempts=workload.record.last_attempts() | seen.notes.refusals,
        former_winners=former_winners,
    )


def _nomination(workload: Workload, placement: Placement) -> Nominate:
    new = ((name, placement.estimates[name]) for name in placement.clusters if name not in workload.nominated)
    hopeless = ((name, one.reason) for name, one in placement.estimates.items() if one.fit is Fit.NEVER)
    claims = tuple((name, estimate.usage) for name, estimate in new if estimate.usage)
    return Nominate(workload, placement.clusters, claims, tuple(islice(hopeless, 3)))


def _offer(seen: Observation, workload: Workload, site: Site, plan: Plan, *, hold: bool) -> None:
    """Keeps an offer open on the site."""
    copy = site.copy_of(workload)
    if not site.up:
        return
    if copy and is_live_offer(seen, workload, site, copy):
        forward_to_copy(seen, workload, site, copy, plan)
    elif site.name in seen.notes.offered_to and (copy is None or copy.finished or not copy.active):
        spoilt = copy.trouble if copy and copy.trouble else "the offer was deleted or deactivated"
        plan.write(NoteRefusal(workload, site.name, spoilt))
    elif not (hold or site.jobs or any(other.name == workload.name for other in site.copies)):
        plan.on(site.name, Offer(workload, gated=seen.rules.policy.orchestrated_preemption is not None))
