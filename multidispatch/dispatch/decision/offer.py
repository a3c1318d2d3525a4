"""Steps 1 and 2: nominate clusters, and offer each a copy of the Workload."""

from itertools import islice

from multidispatch.api.duration import format_duration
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
from multidispatch.dispatch.decision.explain import explain, waiting_for
from multidispatch.dispatch.decision.gates import open_a_gate
from multidispatch.dispatch.decision.late import account_for_offer
from multidispatch.dispatch.decision.mirror import clear_activity
from multidispatch.dispatch.decision.winner import is_live_offer, record_winner, waiting_since
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import UNKNOWN, Reach
from multidispatch.kinds.registry import why_unknown
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Placement, Request

LATE_CREATE_WINDOW = 600.0
"""How long a stale leader's request to create the job might still arrive on a former winner."""


def find_a_worker(seen: Observation, workload: Workload, plan: Plan) -> None:
    if workload.finished or workload.check(seen.rules.check).state not in (
        CheckState.PENDING,
        CheckState.READY,
    ):
        return
    if cluster := workload.record.offered_again:
        site = seen.sites[cluster]
        live = any(is_live_offer(seen, workload, site, copy) for copy in site.copies)
        if account_for_offer(seen, workload, site, plan, live=live):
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
    request = _request(seen, workload, _former_winners(seen, workload, plan))
    placement = Placement() if seen.rules.paused else seen.place(seen, request)
    if placement.again_at:
        plan.look_again(placement.again_at)
    if _is_overdue(seen, workload, placement, plan):
        return
    if set(placement.clusters) != set(workload.nominated):
        if not _withdraw_from_former_winner(seen, workload, request.former_winners, placement, plan):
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
    reasons = _reasons(seen, workload, placement)
    if placement.complete and UNKNOWN.message not in reasons.values():
        since = max(request.offered_at, workload.reserved_at or 0)
        explain(seen, workload, seen.rules.paused or waiting_for(reasons), plan, since=since)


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


def _is_overdue(seen: Observation, workload: Workload, placement: Placement, plan: Plan) -> bool:
    deadline = seen.rules.policy.deadline
    if deadline is None or seen.rules.paused:
        return False
    reasons = _reasons(seen, workload, placement)
    # After a restart of ours, or a pause, the workers get a fair chance to answer first.
    hopeful = (
        not placement.complete
        or UNKNOWN.message in reasons.values()
        or (
            not seen.notes.offered_at
            and not workload.nominated
            and placement.clusters
            and not workload.record.attempts
        )
    )
    if seen.now < waiting_since(workload) + deadline or hopeful:
        plan.look_again(max(waiting_since(workload) + deadline, seen.now + 1))
        return False
    headline = f"No cluster took the job within {format_duration(deadline)}."
    plan.write(SetCheck(workload, CheckState.REJECTED, waiting_for(reasons, headline)))
    return True


def _reasons(seen: Observation, workload: Workload, placement: Placement) -> dict[str, str]:
    """What each cluster is waiting for, in its own words where it has an offer."""
    reasons = {name: one.reason or "not offered yet" for name, one in placement.estimates.items()}
    for name in workload.nominated:
        site = seen.sites[name]
        if (copy := site.copy_of(workload)) and is_live_offer(seen, workload, site, copy):
            reasons[name] = copy.waiting_for or "offered, with no answer yet"
        else:
            reasons[name] = (
                "an earlier copy is still there"
                if site.jobs or site.copies
                else "the offer has not been accepted yet"
            )
    return reasons | placement.barred


def _former_winners(seen: Observation, workload: Workload, plan: Plan) -> frozenset[str]:
    until = {
        attempt.cluster: attempt.ended.timestamp() + LATE_CREATE_WINDOW
        for attempt in workload.record.attempts
        if attempt.copy_uid and seen.now < attempt.ended.timestamp() + LATE_CREATE_WINDOW
    }
    if until:
        plan.look_again(min(until.values()))
    return frozenset(until)


def _withdraw_from_former_winner(
    seen: Observation, workload: Workload, former_winners: frozenset[str], placement: Placement, plan: Plan
) -> bool:
    """Its offer must go before the nomination does, and only if it has not been admitted meanwhile."""
    for cluster in former_winners.intersection(workload.nominated).difference(placement.clusters):
        site = seen.sites[cluster]
        if site.up and (copy := site.copy_of(workload)) and is_live_offer(seen, workload, site, copy):
            plan.on(cluster, Delete(copy, unless_changed=True))
            return True
    return False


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
