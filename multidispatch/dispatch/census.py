"""How many jobs are in each state. It follows changes, so a scrape never walks the jobs."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from multidispatch.api.workload import Workload
from multidispatch.kube.informer import Change


class State(StrEnum):
    WAITING = "waiting"
    OFFERED = "offered"
    RUNNING = "running"
    STOPPING = "stopping"
    LOST = "lost"


ON_A_WORKER = (State.RUNNING, State.STOPPING, State.LOST)


class _Group(NamedTuple):
    state: State
    cluster: str = ""
    checks: tuple[str, ...] = ()
    """Of a job with no run. Whether one of them is ours can change without the Workload changing."""


class Census:
    def __init__(self, origin: str, workloads: Iterable[Workload]) -> None:
        self._origin = origin
        self._groups = Counter(filter(None, map(self._group_of, workloads)))

    def changed(self, change: Change[Workload]) -> None:
        if old := change.old and self._group_of(change.old):
            self._groups[old] -= 1
            if not self._groups[old]:
                del self._groups[old]
        if new := change.new and self._group_of(change.new):
            self._groups[new] += 1

    def count(
        self, workers: Iterable[str], is_our_check: Callable[[str], object]
    ) -> dict[tuple[str, str], int]:
        """By state and cluster, zeros included."""
        counts: dict[tuple[str, str], int] = {(State.WAITING, ""): 0, (State.OFFERED, ""): 0}
        counts |= {(state, worker): 0 for worker in workers for state in ON_A_WORKER}
        for (state, cluster, checks), jobs in self._groups.items():
            if cluster or any(map(is_our_check, checks)):
                counts[state, cluster] = counts.get((state, cluster), 0) + jobs
        return counts

    def _group_of(self, workload: Workload) -> _Group | None:
        if workload.finished or workload.replica:
            return None
        if (run := workload.record.run) is None:
            state = State.OFFERED if workload.nominated else State.WAITING
            return (
                _Group(state, checks=tuple(one.name for one in workload.checks)) if workload.may_run else None
            )
        if run.origin != self._origin:
            return None
        if run.lost_since:
            return _Group(State.LOST, run.cluster)
        return _Group(State.RUNNING if workload.may_run and not run.ending else State.STOPPING, run.cluster)
