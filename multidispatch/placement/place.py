"""Chooses the clusters to offer a Workload to."""

from collections.abc import Iterable

from multidispatch.api.policy import Strategy
from multidispatch.api.workload import MAX_NOMINATIONS
from multidispatch.placement.best_fit import best_fit
from multidispatch.placement.estimate import Fit
from multidispatch.placement.rank import rank
from multidispatch.placement.request import Context, Placement, Request, Standing


def place(request: Request, context: Context, clusters: Iterable[Standing]) -> Placement:
    placement = Placement()
    ranked = rank(request, context, clusters, placement)
    if context.policy.strategy is Strategy.EXTERNAL:
        return _external(request, placement)
    former = [cluster for cluster in ranked if cluster.name in request.former_winners]
    fresh = (
        [cluster for cluster in ranked if cluster.name not in request.former_winners] if former else ranked
    )
    chosen = _STRATEGIES[context.policy.strategy](request, context, fresh, placement)
    if former and (alone := _former_winners_turn(request, context, former, chosen, placement)):
        chosen = [alone]
    placement.clusters = tuple(cluster.name for cluster in chosen)
    if context.policy.strategy is Strategy.BEST_FIT:
        placement.one_at_a_time = frozenset(cluster.name for cluster in chosen if cluster.estimate.preempts)
    return placement


def _all_at_once(request: Request, context: Context, ranked: list[Standing], _: Placement) -> list[Standing]:
    return _nominated_first(request, ranked)[:MAX_NOMINATIONS]


def _incremental(
    request: Request, context: Context, ranked: list[Standing], placement: Placement
) -> list[Standing]:
    tuning = context.policy.incremental
    count = sum(cluster.name in request.nominated for cluster in ranked)
    if count == 0 or request.now >= request.offered_at + tuning.interval:
        count += tuning.step
    elif count < len(ranked):
        placement.look_again(request.offered_at + tuning.interval)
    return _nominated_first(request, ranked)[: min(count, MAX_NOMINATIONS)]


def _nominated_first(request: Request, ranked: list[Standing]) -> list[Standing]:
    """Where not all can have an offer, those that could never admit the job give way."""
    scarce = len(ranked) > MAX_NOMINATIONS
    return sorted(
        ranked, key=lambda one: (scarce and one.estimate.fit is Fit.NEVER, one.name not in request.nominated)
    )


def _external(request: Request, placement: Placement) -> Placement:
    """Someone else nominates. The admin's limits and our own safety rules still hold."""
    placement.clusters = request.nominated
    for name in request.nominated:
        if name not in placement.estimates:
            placement.barred.setdefault(name, "it is not one of this check's clusters")
        elif name in request.former_winners and len(request.nominated) > 1:
            placement.barred[name] = "the job ran there a moment ago, so it must be nominated alone"
    return placement


def _former_winners_turn(
    request: Request, context: Context, former: list[Standing], chosen: list[Standing], placement: Placement
) -> Standing | None:
    """Former winners come last, each alone, and only while the other clusters have nothing to give."""
    patience = context.policy.best_fit.widen_after
    due = request.offered_at + patience
    hopeful = [cluster for cluster in former if cluster.estimate.fit <= Fit.UNKNOWN]
    others_can = any(cluster.estimate.fit is not Fit.NEVER for cluster in chosen)
    if chosen and all(cluster.estimate.fit is Fit.NEVER for cluster in (*former, *chosen)):
        hopeful, others_can = former, True  # Every estimate says no, so all take turns at proving it wrong.
    if holder := next((cluster for cluster in former if cluster.name in request.nominated), None):
        if request.now < due or holder.name in request.preempting:
            placement.look_again(max(due, request.now + 1))
            return holder
        return None if others_can else next((one for one in hopeful if one is not holder), holder)
    if not others_can:
        return former[0]
    untried = any(one.estimate.fit <= Fit.UNKNOWN and one.name not in request.nominated for one in chosen)
    if not hopeful or untried:
        return None
    if request.now >= due or (hopeful[0].estimate.has_room and not request.awaits_answer(patience)):
        return hopeful[0]
    placement.look_again(due)
    return None


_STRATEGIES = {
    Strategy.BEST_FIT: best_fit,
    Strategy.ALL_AT_ONCE: _all_at_once,
    Strategy.INCREMENTAL: _incremental,
}
