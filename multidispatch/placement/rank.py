"""Filters and scores: which clusters may have the job, and in what order."""

import math
from collections.abc import Iterable

from multidispatch.api.duration import format_duration
from multidispatch.api.objects import one_line
from multidispatch.api.policy import Scoring, Strategy
from multidispatch.api.record import Attempt
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Cluster, ClusterInfo, Context, Placement, Request

LONGEST_BACKOFF = 300.0


def retry_at(attempt: Attempt) -> float:
    """When a cluster that failed a job may be offered it again."""
    pause = min(2.0 ** min(attempt.failures, 20), LONGEST_BACKOFF) if attempt.failures else 0
    return attempt.ended.timestamp() + pause


def rank(
    request: Request, context: Context, clusters: Iterable[Cluster], placement: Placement
) -> list[Cluster]:
    """The usable clusters, best first. The placement is told why the others are not."""
    ranked: list[tuple[tuple[object, ...], int, Cluster]] = []
    for position, cluster in enumerate(clusters):
        tier = _tier_of(context, cluster)
        try:
            if reason := _why_never(context, cluster, tier) or _why_not_now(
                request, context, cluster, tier, placement
            ):
                placement.barred[cluster.name] = reason
                continue
            ranked.append((_rank_of(request, context, cluster, tier or 0), position, cluster))
            placement.estimates[cluster.name] = cluster.estimate
        except Exception as error:  # Someone else's code, which must neither stop dispatch nor be skipped.
            placement.barred[cluster.name] = one_line(f"a placement plug-in failed: {error!r}")
    return [cluster for *_, cluster in sorted(ranked)]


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


def _why_not_now(
    request: Request, context: Context, cluster: Cluster, tier_number: int | None, placement: Placement
) -> str | None:
    if cluster.unavailable:
        return cluster.unavailable
    if context.policy.tiers:
        tier = context.policy.tiers[tier_number or 0]
        if request.now < request.waiting_since + tier.after:
            placement.look_again(request.waiting_since + tier.after)
            return f"tier {tier.name} is used only after a wait of {format_duration(tier.after)}"
    attempt = request.attempts.get(cluster.name)
    if attempt and request.now < retry_at(attempt):
        placement.look_again(retry_at(attempt))
        return attempt.message
    return None


def _rank_of(request: Request, context: Context, cluster: Cluster, tier: int) -> tuple[object, ...]:
    attempt, estimate, prefer = request.attempts.get(cluster.name), cluster.estimate, context.wishes.prefer
    failed_at = attempt.ended.timestamp() if attempt else 0
    preferred = prefer is not None and prefer.matches(cluster.name, cluster.labels)
    score = (
        sum(float(scorer(context.job, _info(cluster))) for scorer in context.scorers) if context.job else 0
    )
    if math.isnan(score):  # It would spoil the order of the other clusters too.
        raise ValueError("the score is NaN")
    if context.policy.strategy is not Strategy.BEST_FIT:
        return (failed_at, tier, not preferred, -score)
    scoring = context.policy.best_fit.scoring
    load = estimate.load if scoring is Scoring.SPREAD else -estimate.load if scoring is Scoring.PACK else 0
    # A blind cluster may have room, so it keeps the place that its tier and the job's preference give it.
    prospect = max(estimate.fit, Fit.UNKNOWN)
    return (
        prospect,
        failed_at,
        tier,
        not preferred,
        estimate.fit,
        -score,
        load if estimate.has_room else estimate.backlog,
    )


def _info(cluster: Cluster) -> ClusterInfo:
    return ClusterInfo(cluster.name, cluster.labels, cluster.estimate.load)
