"""Filters and scores: which clusters may have the job, and in what order."""

import math
from collections.abc import Iterable
from operator import attrgetter

from multidispatch.api.duration import format_duration
from multidispatch.api.objects import one_line
from multidispatch.api.policy import Scoring, Strategy
from multidispatch.api.record import Attempt
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Cluster, ClusterInfo, Context, Placement, Request, Standing

LONGEST_BACKOFF = 300.0


def retry_at(attempt: Attempt) -> float:
    """When a cluster that failed a job may be offered it again."""
    pause = min(2.0 ** min(attempt.failures, 20), LONGEST_BACKOFF) if attempt.failures else 0
    return attempt.ended.timestamp() + pause


def judge(context: Context, cluster: Cluster) -> Standing:
    tier = _tier_of(context, cluster)
    try:
        if reason := _why_never(context, cluster, tier) or cluster.unavailable:
            return Standing(cluster.name, cluster.estimate, reason)
        return Standing(cluster.name, cluster.estimate, None, tier or 0, *_worth(context, cluster, tier or 0))
    except Exception as error:  # Someone else's code, which must neither stop dispatch nor be skipped.
        return Standing(cluster.name, cluster.estimate, one_line(f"a placement plug-in failed: {error!r}"))


def rank(
    request: Request, context: Context, standings: Iterable[Standing], placement: Placement
) -> list[Standing]:
    """The usable clusters, best first. The placement is told why the others are not."""
    may_wait = request.attempts or any(tier.after for tier in context.policy.tiers)
    ranked = []
    for one in standings:
        if reason := one.barred or (may_wait and _why_not_now(request, context, one, placement)):
            placement.barred[one.name] = reason
        else:
            placement.estimates[one.name] = one.estimate
            ranked.append(one)
    # Sorts are stable, so the last one counts most, and the config's order breaks ties.
    ranked.sort(key=attrgetter("merit"))
    if failed_at := {name: attempt.ended.timestamp() for name, attempt in request.attempts.items()}:
        ranked.sort(key=lambda one: failed_at.get(one.name, 0))
    ranked.sort(key=attrgetter("prospect"))
    return ranked


def _tier_of(context: Context, cluster: Cluster) -> int | None:
    if not (tiers := context.policy.tiers):
        return 0
    return next(
        (i for i, tier in enumerate(tiers) if tier.clusters.matches(cluster.name, cluster.labels)), None
    )


def _why_never(context: Context, cluster: Cluster, tier: int | None) -> str | None:
    name, labels, wishes, access = cluster.name, cluster.labels, context.wishes, context.policy.access
    if access and not any(
        rule.namespaces.matches(context.namespace, context.namespace_labels)
        and rule.clusters.matches(name, labels)
        for rule in access
    ):
        return "the policy does not let this namespace use it"
    if tier is None:
        return "it is in none of the policy's tiers"
    if wishes.require and not wishes.require.matches(name, labels):
        return "the job requires other clusters"
    if wishes.exclude and wishes.exclude.matches(name, labels):
        return "the job excludes it"
    for keep_out in context.filters:
        if context.job and (reason := keep_out(context.job, _info(cluster))):
            return one_line(reason)
    return None


def _why_not_now(request: Request, context: Context, cluster: Standing, placement: Placement) -> str | None:
    if context.policy.tiers:
        tier = context.policy.tiers[cluster.tier]
        if request.now < request.waiting_since + tier.after:
            placement.look_again(request.waiting_since + tier.after)
            return f"tier {tier.name} is used only after a wait of {format_duration(tier.after)}"
    attempt = request.attempts.get(cluster.name)
    if attempt and request.now < retry_at(attempt):
        placement.look_again(retry_at(attempt))
        return attempt.message
    return None


def _worth(context: Context, cluster: Cluster, tier: int) -> tuple[int, tuple[float, ...]]:
    estimate, prefer = cluster.estimate, context.wishes.prefer
    preferred = prefer is not None and prefer.matches(cluster.name, cluster.labels)
    score = (
        sum(float(scorer(context.job, _info(cluster))) for scorer in context.scorers) if context.job else 0
    )
    if math.isnan(score):  # It would spoil the order of the other clusters too.
        raise ValueError("the score is NaN")
    if context.policy.strategy is not Strategy.BEST_FIT:
        return 0, (tier, not preferred, -score)
    scoring = context.policy.best_fit.scoring
    load = estimate.load if scoring is Scoring.SPREAD else -estimate.load if scoring is Scoring.PACK else 0
    # A blind cluster may have room, so it keeps the place that its tier and the job's preference give it.
    prospect = max(estimate.fit, Fit.UNKNOWN)
    return prospect, (
        tier,
        not preferred,
        estimate.fit,
        -score,
        load if estimate.has_room else estimate.backlog,
    )


def _info(cluster: Cluster) -> ClusterInfo:
    return ClusterInfo(cluster.name, cluster.labels, cluster.estimate.load)
