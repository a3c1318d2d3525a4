"""BestFit: offer to the one cluster that has room, and widen only when that proves wrong."""

from multidispatch.api.workload import MAX_NOMINATIONS
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Context, Placement, Request, Standing

SLOW_TURN = 600.0
"""After its first round of the fleet, a scout moves on only this often."""


def best_fit(
    request: Request, context: Context, ranked: list[Standing], placement: Placement
) -> list[Standing]:
    tuning, by_name = context.policy.best_fit, {cluster.name: cluster for cluster in ranked}
    current = _one_preemptor(request, [by_name[name] for name in request.nominated if name in by_name])
    others = [cluster for cluster in ranked if cluster.name not in request.nominated]
    if len(current) == len(request.nominated) and request.awaits_answer(tuning.widen_after):
        placement.look_again(request.offered_at + tuning.widen_after)
        return current
    # Where an offer must displace another, clusters take turns, or the best two would keep it to themselves.
    in_turn = sorted(others, key=lambda one: request.tried.get(one.name, 0))
    exploring = context.scout and any(one.name not in request.tried for one in others)
    for cluster in (one for one in in_turn if one.estimate.fit <= Fit.UNKNOWN):
        if wider := _widen(request, context, current, cluster, placement, exploring):
            return wider
    # No cluster has room, so wait where the worker's own Kueue will admit the job when there is.
    waiting = list(current)
    for cluster in others:
        places = sum(one.estimate.fit is not Fit.NEVER for one in waiting)
        room = places < tuning.queues and len(waiting) < MAX_NOMINATIONS
        if room and cluster.estimate.fit is Fit.FULL and not _rival_of(cluster, waiting):
            waiting.append(cluster)
    return waiting if waiting != current else _rove(request, context, current, in_turn, placement)


def _one_preemptor(request: Request, offered: list[Standing]) -> list[Standing]:
    """Offers that were made blind, or before a queue's policy changed, may turn out to be rivals."""
    rivals = (one for one in offered if one.estimate.preempts)
    kept = max(rivals, key=lambda one: one.name in request.preempting, default=None)
    return [one for one in offered if one is kept or not one.estimate.preempts]


def _rival_of(cluster: Standing, current: list[Standing]) -> Standing | None:
    """Of the queues where a job could preempt others, only one may hold an offer."""
    return (
        next((one for one in current if one.estimate.preempts), None) if cluster.estimate.preempts else None
    )


def _widen(
    request: Request,
    context: Context,
    current: list[Standing],
    cluster: Standing,
    placement: Placement,
    exploring: bool,
) -> list[Standing] | None:
    displaced = _rival_of(cluster, current)
    if displaced is None and len(current) == MAX_NOMINATIONS:
        if not cluster.estimate.has_room:
            return None
        displaced = current[0]
    if displaced and displaced.name in request.preempting:
        return None
    # Two clusters that both look free and both say no must not pass the offer back and forth.
    due = request.offered_at + context.policy.best_fit.widen_after
    if displaced and displaced.estimate.has_room:
        if request.now < due:
            placement.look_again(due)
            return None
        if exploring and cluster.name in request.tried:
            return None  # Its second turn comes after every other cluster's first.
    return [*(one for one in current if one is not displaced), cluster]


def _rove(
    request: Request, context: Context, current: list[Standing], others: list[Standing], placement: Placement
) -> list[Standing]:
    """Moves one offer around the fleet, in case an estimate is wrong or another queue would preempt."""
    tuning = context.policy.best_fit
    stops = [one for one in others if context.scout or one.estimate.preempts]
    if not stops or request.preempting:
        return current
    quick_turns = len(stops) + 1 if context.scout else min(len(stops), tuning.queues)
    quick = request.offered_at < request.waiting_since + tuning.widen_after * quick_turns
    if not quick and not context.scout:
        return current
    due = max(request.offered_at, request.waiting_since) + (tuning.widen_after if quick else SLOW_TURN)
    if request.now < due and (current or request.offered_at > request.waiting_since):
        placement.look_again(due)
        return current
    following = stops[0]
    displaced = _rival_of(following, current)
    crowded = len(current) > tuning.queues and current[-1].estimate.fit is not Fit.UNKNOWN
    if displaced is None and (crowded or len(current) == MAX_NOMINATIONS):
        displaced = current[-1]
    return [*(one for one in current if one is not displaced), following]
