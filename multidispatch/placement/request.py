"""The question that placement answers, and its answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from multidispatch.api.policy import PolicySpec
from multidispatch.api.record import Attempt
from multidispatch.api.wishes import Wishes
from multidispatch.placement.estimate import Estimate


class Cluster(NamedTuple):
    name: str
    labels: Mapping[str, str]
    estimate: Estimate
    unavailable: str | None = None
    """Why it can take no job of this kind now."""


class Standing(NamedTuple):
    """What a cluster is worth to any job of one shape, whatever that job has been through."""

    name: str
    estimate: Estimate
    barred: str | None
    tier: int = 0
    prospect: int = 0
    merit: tuple[float, ...] = ()
    """Lower is better, in this and in `prospect`."""


class JobInfo(NamedTuple):
    """A job, as filters and scorers see it."""

    kind: str
    namespace: str
    name: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    requests: Mapping[str, float]
    """By resource, for all of its Pods together."""


class ClusterInfo(NamedTuple):
    """A cluster, as filters and scorers see it."""

    name: str
    labels: Mapping[str, str]
    load: float
    """The share of its scarcest quota that would be in use with the job. 0 if that is not known."""


Filter = Callable[[JobInfo, ClusterInfo], str | None]
"""Returns why the cluster must not get the job, or None."""
Scorer = Callable[[JobInfo, ClusterInfo], float]
"""Higher is better."""


@dataclass(frozen=True, slots=True)
class Request:
    """Where a job's search for a worker stands."""

    now: float
    waiting_since: float
    nominated: tuple[str, ...] = ()
    offered_at: float = 0.0
    """When the nominations last changed."""
    tried: Mapping[str, float] = field(default_factory=dict)
    """When each cluster was last among the nominations."""
    declined: frozenset[str] = frozenset()
    """Nominated clusters that have said they cannot admit it now."""
    preempting: frozenset[str] = frozenset()
    """Nominated clusters that are evicting other jobs for it."""
    attempts: Mapping[str, Attempt] = field(default_factory=dict)
    """The latest attempt on each cluster that has had one."""
    former_winners: frozenset[str] = frozenset()
    """Clusters that may be offered the job only alone."""

    def awaits_answer(self, patience: float) -> bool:
        return not self.declined.issuperset(self.nominated) and self.now < self.offered_at + patience


@dataclass(frozen=True, slots=True)
class Context:
    """What the admin and the user have asked for."""

    policy: PolicySpec
    namespace: str = ""
    namespace_labels: Mapping[str, str] = field(default_factory=dict)
    wishes: Wishes = field(default_factory=Wishes)
    scout: bool = True
    """Whether it has waited longest of the jobs like it. It alone tests estimates that say no."""
    job: JobInfo | None = None
    filters: tuple[Filter, ...] = ()
    scorers: tuple[Scorer, ...] = ()


@dataclass(slots=True)
class Placement:
    clusters: tuple[str, ...] = ()
    barred: dict[str, str] = field(default_factory=dict)
    """The clusters that must not get an offer, and why."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """For the others."""
    one_at_a_time: frozenset[str] = frozenset()
    """Clusters whose offer must wait until withdrawn offers are gone."""
    complete: bool = True
    """False if only the nominated clusters were looked at."""
    again_at: float | None = None

    def look_again(self, at: float) -> None:
        self.again_at = min(at, self.again_at or at)
