"""Steps 1 to 3: nominate clusters, offer each a copy of the Workload, and record the first to admit it."""

from multidispatch.api.record import KEPT_ATTEMPTS, Run
from multidispatch.api.workload import CheckState, Copy, Workload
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
from multidispatch.dispatch.decision.explain import explain, waiting_for
from multidispatch.dispatch.decision.late import account_for_offer
from multidispatch.dispatch.decision.mirror import clear_activity
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach
from multidispatch.kinds.registry import why_unknown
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
        if not any(site.jobs for site in seen.sites.values() if site.up):
            clear_activity(seen, plan)
    elif seen.members and workload.replica == 0 and seen.other_checks_are_ready(workload):
        plan.waiting = True
        if not _record_winner(seen, workload, plan):
            _make_offers(seen, workload, plan)


def is_live_offer(seen: Observation, workload: Workload, site: Site, copy: Copy) -> bool:
    """Whether the copy may still win. One that the job is already running under needs no nomination."""
    spent = any(attempt.copy_uid == copy.uid for attempt in workload.record.attempts)
    outdated = copy.source is not None and copy.source.spec != workload.spec_digest
    invited = not copy.owners and site.name in workload.nominated and not copy.finished and copy.active
    possible = workload.may_run and copy is site.copy_of(workload) and not copy.deleting
    return possible and not spent and not outdated and (invited or runs_unrecorded(seen, site, copy))


def runs_unrecorded(seen: Observation, site: Site, copy: Copy) -> bool:
    """Kueue's MultiKueue starts a job before it records where, and a restored manager may have forgotten."""
    jobs = [remote for _, remote in seen.pairs(site) if remote]
    return copy.admitted and not copy.trouble and bool(jobs) and not any(job.deleting for job in jobs)


def _problem(seen: Observation, workload: Workload) -> str | None:
    if not workload.job.kind:
        return "This Workload has no owner, so there is no job to dispatch. Submit a job instead."
    if seen.kind is None:
        return why_unknown(workload.job.kind)
    return seen.rules.problem or next((job.problem for job in seen.members if job.problem), None)


def _record_winner(seen: Observation, workload: Workload, plan: Plan) -> bool:
    admitted = [
        (not runs_unrecorded(seen, site, copy), copy.admitted_at, site.name, copy)
        for site in seen.sites.values()
        if site.up and (copy := site.copy_of(workload)) and copy.admitted and not copy.trouble
        if is_live_offer(seen, workload, site, copy)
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
        refusals = list(seen.notes.refusals.values())[: KEPT_ATTEMPTS - len(workload.record.attempts)]
        plan.write(SetRecord(workload, workload.record.after(*refusals).but(run=run, offered_again=None)))
    return True


def _make_offers(seen: Observation, workload: Workload, plan: Plan) -> None:
    if any(seen.sites[cluster].health.reach is Reach.CONNECTING for cluster in workload.nominated):
        return
    former_winners = _former_winners(seen, workload, plan)
    placement = Placement() if seen.rules.paused else seen.place(_request(seen, workload, former_winners))
    if placement.again_at:
        plan.look_again(placement.again_at)
    if set(placement.clusters) != set(workload.nominated):
        if not _withdraw_from_former_winner(seen, workload, former_winners, placement, plan):
            plan.write(Nominate(workload, placement.clusters))
        return
    unrecorded = former_winners.intersection(workload.nominated)
    if unrecorded and not workload.record.offered_again:
        plan.write(SetRecord(workload, workload.record.but(offered_again=min(unrecorded))))
        return
    offers_out = {site.name for site in seen.sites.values() if site.up and site.copies}
    reasons = placement.reasons
    for cluster in workload.nominated:
        # A late create adopts any admitted copy of its name, so a former winner gets an offer only alone.
        rivals = (offers_out - {cluster}) if cluster in former_winners else (offers_out & former_winners)
        reasons[cluster] = _offer(seen, workload, seen.sites[cluster], plan, hold=bool(rivals))
    message = f"Dispatch is paused on {seen.rules.check}." if seen.rules.paused else waiting_for(reasons)
    if "connecting" not in reasons.values():
        explain(seen, workload, message, plan, since=max(seen.notes.offered_at, workload.reserved_at or 0))


def _former_winners(seen: Observation, workload: Workload, plan: Plan) -> frozenset[str]:
    until = {
        attempt.cluster: attempt.ended.timestamp() + LATE_CREATE_WINDOW
        for attempt in workload.record.attempts
        if attempt.copy_uid and seen.now < attempt.ended.timestamp() + LATE_CREATE_WINDOW
    }
    if until:
        plan.look_again(min(until.values()))
    return frozenset(until)


def _request(seen: Observation, workload: Workload, former_winners: frozenset[str]) -> Request:
    return Request(
        now=seen.now,
        nominated=workload.nominated,
        offered_at=seen.notes.offered_at,
        attempts=workload.record.last_attempts() | seen.notes.refusals,
        former_winners=former_winners,
    )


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


def _offer(seen: Observation, workload: Workload, site: Site, plan: Plan, *, hold: bool) -> str:
    """Keeps an offer open on the site, and returns what the site is waiting for."""
    copy = site.copy_of(workload)
    if not site.up:
        return site.health.message
    if copy and is_live_offer(seen, workload, site, copy):
        if copy.inadmissible and copy.waiting_for and copy.waiting_for != seen.notes.refusal_by(site.name):
            plan.write(NoteRefusal(workload, site.name, copy.waiting_for))
        return copy.waiting_for or "offered, with no answer yet"
    if site.name in seen.notes.offered_to and (copy is None or copy.finished or not copy.active):
        spoilt = copy.trouble if copy and copy.trouble else "the offer was deleted or deactivated"
        plan.write(NoteRefusal(workload, site.name, spoilt))
    elif site.jobs or any(other.name == workload.name for other in site.copies):
        return "an earlier copy is still there"
    elif not hold:
        plan.on(site.name, Offer(workload))
    return "the offer has not been accepted yet"
