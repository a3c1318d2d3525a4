"""The check's message, which tells the user what the job is waiting for."""

from collections.abc import Mapping

from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Plan, SetCheck
from multidispatch.dispatch.observation import Observation

PATIENCE = 2.0
"""A wait shorter than this is not worth a write."""
SHORTEST_PAUSE = 5.0
MAX_LENGTH = 8000


def explain(seen: Observation, workload: Workload, message: str, plan: Plan, *, since: float = 0.0) -> None:
    check = workload.check(seen.rules.check)
    if not check.state or check.message == message or plan.on_manager:
        return
    due = max(since + PATIENCE, seen.notes.explained_at + SHORTEST_PAUSE)
    if seen.now < due:
        plan.look_again(due)
    else:
        plan.write(SetCheck(workload, check.state, message))


def admitted_on(cluster: str) -> str:
    return f'The workload was admitted on "{cluster}"'


def waiting_for(reasons: Mapping[str, str], headline: str = "Waiting for a worker.") -> str:
    """One line for each reason, naming the clusters that it applies to."""
    clusters_by_reason: dict[str, list[str]] = {}
    for cluster, reason in sorted(reasons.items()):
        clusters_by_reason.setdefault(reason, []).append(cluster)
    lines = [f"{', '.join(clusters)}: {reason}" for reason, clusters in clusters_by_reason.items()]
    message = "\n".join([headline, *lines])
    return message if len(message) <= MAX_LENGTH else message[:MAX_LENGTH].rpartition("\n")[0] + "\n..."
