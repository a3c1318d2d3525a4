"""Chooses the clusters to offer a Workload to."""

from collections.abc import Sequence

from multidispatch.api.record import Attempt
from multidispatch.api.workload import MAX_NOMINATIONS
from multidispatch.placement.request import Cluster, Placement, Request

TURN = 10.0


def retry_at(attempt: Attempt) -> float:
    """When a cluster that failed a job may be offered it again."""
    return attempt.ended.timestamp() + (min(2.0**attempt.failures, 300) if attempt.failures else 0)


def place(request: Request, clusters: Sequence[Cluster]) -> Placement:
    placement, usable = Placement(), []
    for cluster in clusters:
        attempt = request.attempts.get(cluster.name)
        if cluster.unavailable:
            placement.reasons[cluster.name] = cluster.unavailable
        elif attempt and request.now < retry_at(attempt):
            placement.reasons[cluster.name] = attempt.message
            placement.look_again(retry_at(attempt))
        else:
            usable.append(cluster.name)
    together = tuple(name for name in usable if name not in request.former_winners)[:MAX_NOMINATIONS]
    turns = [together] * bool(together) + [(name,) for name in usable if name in request.former_winners]
    if turns:
        current = next((i for i, turn in enumerate(turns) if set(turn) & set(request.nominated)), None)
        over = current is not None and request.now >= request.offered_at + TURN
        placement.clusters = turns[((current or 0) + over) % len(turns)]
        if len(turns) > 1:
            placement.look_again(max(request.offered_at + TURN, request.now + 1))
    return placement
