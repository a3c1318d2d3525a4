"""What we remember about a job between two looks. Losing it costs a little time, and never safety."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from multidispatch.api.record import Attempt, Reason
from multidispatch.api.workload import Copy
from multidispatch.dispatch import actions
from multidispatch.kinds.job import Job


@dataclass(frozen=True, slots=True)
class Inspection:
    """What fresh reads of a run's cluster found."""

    run: str
    """The UID of the run's copy."""
    at: float
    remains: str | None
    """What is still there, or None if the copy, the job and its Pods are all gone."""
    complaint: str | None = None
    """The latest warning about the job there."""


@dataclass(slots=True)
class Notes:
    offered_at: float = 0.0
    committed_at: float = 0.0
    mirrored_at: float = 0.0
    unmirrored: tuple[float, float] | None = None
    """When we saw the first and the last change on the worker that the manager does not have yet."""
    explained_at: float = 0.0
    cleaned_at: float = 0.0
    offered_to: frozenset[str] = frozenset()
    """Clusters where we made an offer that we have not withdrawn."""
    tried: dict[str, float] = field(default_factory=dict)
    """When each cluster was last among the nominations."""
    refusals: dict[str, Attempt] = field(default_factory=dict)
    passed_over: tuple[tuple[str, str], ...] = ()
    gate: tuple[str, float] = ("", 0.0)
    """The UID of the copy whose preemption gate we last asked to open, and when its turn began."""
    supplied: str = ""
    """The `needs` of the last Supply."""
    start_refusal: tuple[str, str] | None = None
    """The UID of a run's copy, and why its cluster would not create the job."""
    inspection: Inspection | None = None
    unpatchable: frozenset[str] = frozenset()
    """Versions of remote objects that the worker would not let us change."""
    condemned: frozenset[str] = frozenset()
    """Sources that we saw deleted, or that garbage collection has confirmed are gone."""

    def did(self, action: actions.ManagerAction, now: float) -> None:
        match action:
            case actions.Nominate():
                self.offered_at, self.passed_over = now, action.passed_over
                self.tried |= dict.fromkeys(action.clusters, now)
            case actions.SetRecord(workload, record) if record.run or workload.record.run:
                self.offered_to, self.refusals, self.passed_over = frozenset(), {}, ()
                self.tried = {}
            case actions.Commit():
                self.committed_at, self.cleaned_at = now, 0.0
            case actions.SetCheck():
                self.explained_at = now
            case actions.SetStatus():
                self.mirrored_at = now
            case actions.NoteRefusal(_, cluster, message):
                self._refused(cluster, message, now)

    def changed_on_worker(self, now: float) -> None:
        self.unmirrored = (self.unmirrored[0] if self.unmirrored else now, now)

    def take_lag(self, decided_at: float, now: float) -> float | None:
        """How long the status just written had waited. A change during the write waits for the next."""
        if self.unmirrored is None or self.unmirrored[0] > decided_at:
            return None
        first, last = self.unmirrored
        self.unmirrored = (last, last) if last > decided_at else None
        return now - first

    def deleted(self, cluster: str, target: Copy | Job, now: float) -> None:
        self.cleaned_at = now
        if isinstance(target, Copy) and target.active and not target.finished:
            self.offered_to -= {cluster}

    def _refused(self, cluster: str, message: str, now: float) -> None:
        earlier = self.refusals.get(cluster)
        self.offered_to -= {cluster}
        self.refusals[cluster] = Attempt(
            cluster=cluster,
            ended=datetime.fromtimestamp(now, UTC),
            reason=Reason.REFUSED,
            message=message,
            failures=earlier.failures + 1 if earlier else 1,
        )

    def setbacks(self, winner: str, now: float) -> list[Attempt]:
        """What the user may want to know later about the clusters that did not take the job."""
        ended = datetime.fromtimestamp(int(now), UTC)
        skipped = {
            cluster: Attempt(cluster=cluster, ended=ended, reason=Reason.PASSED_OVER, message=message)
            for cluster, message in self.passed_over
            if cluster not in (winner, *self.refusals)
        }
        return [*self.refusals.values(), *skipped.values()]

    def inspection_of(self, copy_uid: str) -> Inspection | None:
        return self.inspection if self.inspection and self.inspection.run == copy_uid else None
