"""The question that placement answers, and its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from multidispatch.api.record import Attempt


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str
    unavailable: str | None = None
    """Why it can take no job of this kind now."""


@dataclass(frozen=True, slots=True)
class Request:
    now: float
    nominated: tuple[str, ...]
    offered_at: float
    """When the nominations last changed."""
    attempts: Mapping[str, Attempt]
    """The latest attempt on each cluster that has had one."""
    former_winners: frozenset[str]
    """Clusters that may be offered the job only alone."""


@dataclass(slots=True)
class Placement:
    clusters: tuple[str, ...] = ()
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of the other clusters gets no offer."""
    again_at: float | None = None

    def look_again(self, at: float) -> None:
        self.again_at = min(at, self.again_at or at)
