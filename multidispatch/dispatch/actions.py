"""What the decision can ask for. Each action is one write, or one look, on one cluster."""

from dataclasses import dataclass, field

from multidispatch.api.record import Record, Run
from multidispatch.api.resources import Json
from multidispatch.api.workload import CheckState, Copy, Usage, Workload
from multidispatch.kinds.job import Job


@dataclass(frozen=True)
class Nominate:
    workload: Workload
    clusters: tuple[str, ...]
    claims: tuple[tuple[str, Usage], ...] = ()
    """The quota that we expect each new offer to take."""
    passed_over: tuple[tuple[str, str], ...] = ()
    """Clusters that could never admit the job as they are set up, and why."""


@dataclass(frozen=True)
class ClearPlacement:
    """Removes nominations or a `clusterName` that another field manager kept alive through an eviction."""

    workload: Workload


@dataclass(frozen=True)
class SetRecord:
    workload: Workload
    record: Record


@dataclass(frozen=True)
class Commit:
    workload: Workload
    cluster: str
    state: CheckState
    message: str
    placed_pod_sets: tuple[str, ...]


@dataclass(frozen=True)
class SetCheck:
    workload: Workload
    state: str
    message: str


@dataclass(frozen=True)
class SetStatus:
    job: Job
    patch: Json


@dataclass(frozen=True)
class NoteRefusal:
    """Writes nothing. Starts the back-off for a cluster that spoilt an offer."""

    workload: Workload
    cluster: str
    message: str


@dataclass(frozen=True)
class Offer:
    workload: Workload
    replaces: str | None = None
    """The name of the copy under which an elastic job is running there."""
    gated: bool = False


@dataclass(frozen=True)
class Start:
    job: Job
    workload: Workload
    run: Run


@dataclass(frozen=True)
class Update:
    target: Copy | Job
    patch: Json = field(default_factory=dict)
    copy_of: Workload | Job | None = None
    """Also marks the target as an up-to-date copy of this."""


@dataclass(frozen=True)
class OpenGate:
    copy: Copy
    patch: Json
    turn_began: float
    """When this cluster's turn to preempt began. A request that is tried again does not prolong it."""


@dataclass(frozen=True)
class Supply:
    """Sends the ConfigMaps and Secrets that the job refers to."""

    workload: Workload
    copy: Copy
    needs: str
    """A digest that changes when the job may refer to other objects."""


@dataclass(frozen=True)
class Delete:
    target: Copy | Job
    unless_changed: bool = False
    wait_for_pods: bool = False


@dataclass(frozen=True)
class Inspect:
    workload: Workload
    run: Run


ManagerAction = Nominate | ClearPlacement | SetRecord | Commit | SetCheck | SetStatus | NoteRefusal
WorkerAction = Offer | Supply | Start | Update | OpenGate | Delete | Inspect


@dataclass
class Plan:
    """No action waits for another in the same plan: each is safe now, alone and in any order."""

    on_manager: list[ManagerAction] = field(default_factory=list)
    on_workers: dict[str, list[WorkerAction]] = field(default_factory=dict)
    again_at: float | None = None
    waiting: bool = False
    """Whether a change in the fleet could change this plan."""
    coalescing: bool = False
    """Whether a status is being held back, to go out with what follows it."""

    def write(self, action: ManagerAction) -> None:
        self.on_manager.append(action)

    def on(self, cluster: str, action: WorkerAction) -> None:
        self.on_workers.setdefault(cluster, []).append(action)

    def look_again(self, at: float) -> None:
        self.again_at = min(at, self.again_at or at)
