"""Everything that the decision may know about one job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from multidispatch.api import names
from multidispatch.api.objects import JobKey, each
from multidispatch.api.packed import Packed
from multidispatch.api.policy import OnWorkerLost, PolicySpec
from multidispatch.api.record import NO_RECORD, Run
from multidispatch.api.workload import REPLACED, RESULTS, CheckState, Copy, Workload
from multidispatch.dispatch.notes import Notes
from multidispatch.fleet.health import Health, Reach
from multidispatch.kinds.base import Kind, restore_templates
from multidispatch.kinds.job import Job
from multidispatch.placement.request import Placement, Request


class Site(NamedTuple):
    """One worker, as far as this job is concerned. Unless it is up, its objects are as last seen."""

    name: str
    health: Health
    copies: tuple[Copy, ...] = ()
    jobs: tuple[Job, ...] = ()
    cordoned: bool = False
    draining: bool = False

    @property
    def up(self) -> bool:
        return self.health.reach is Reach.UP

    def copy_of(self, workload: Workload) -> Copy | None:
        return next((copy for copy in self.copies if copy.source_id in (workload.uid, workload.name)), None)

    def copy_with(self, uid: str) -> Copy | None:
        return next((copy for copy in self.copies if copy.uid == uid), None)


@dataclass(frozen=True, slots=True)
class Rules:
    """What the admin has set for the job's admission check."""

    check: str
    origin: str
    lost_timeout: float
    on_worker_lost: OnWorkerLost
    start_timeout: float
    policy: PolicySpec = field(default_factory=PolicySpec)
    paused: str | None = None
    """Why no new job may be dispatched for now."""
    problem: str | None = None
    """Why no job of this queue can be dispatched."""


@dataclass(frozen=True)
class Observation:
    now: float
    key: JobKey
    kind: Kind | None
    rules: Rules
    workloads: tuple[Workload, ...]
    jobs: tuple[Job, ...]
    """The manager's objects under this key: one, or the members of a Pod group."""
    sites: Mapping[str, Site]
    """The workers that hold something of the job's, or are named in its Workload."""
    manager_failed_at: float
    notes: Notes
    place: Callable[["Observation", Request], Placement]

    @cached_property
    def family(self) -> list[Workload]:
        """The job's Workloads, without those left over from an earlier job of the same name."""
        uids = {job.uid for job in self.jobs}
        living = [workload for workload in self.workloads if not workload.deleting]
        family = [workload for workload in living if not uids.isdisjoint(workload.job_uids)] or living
        first = next((one for one in family if one.elastic and not one.replaces), None)
        return [_as_written(one, first) if first and one.replaces else one for one in family]

    @cached_property
    def workload(self) -> Workload | None:
        """The one that holds the record, or will. Elastic jobs and LeaderWorkerSets have several."""
        return self.family[0] if len(self.family) == 1 else max(self.family, key=_seniority, default=None)

    @cached_property
    def members(self) -> tuple[Job, ...]:
        uids = set(self.workload.job_uids) if self.workload else None
        return tuple(job for job in self.jobs if not job.deleting and (uids is None or job.uid in uids))

    @cached_property
    def sources(self) -> frozenset[str]:
        """Everything on the manager that a remote object may be a copy of."""
        workloads = (source for one in self.workloads for source in (one.uid, one.name))
        return frozenset((*workloads, *(job.uid for job in self.jobs if not job.deleting)))

    @property
    def run(self) -> Run | None:
        return self.workload.record.run if self.workload else None

    @property
    def finished(self) -> bool:
        """Whether the result is on the manager. A group may yet get replacements for its failed Pods."""
        if not self.members:  # As when a TTL has deleted the job, and its Workload is about to follow.
            return self.workload is not None and self.workload.finished in RESULTS
        closed = not self.key.is_pod_group or self.workload is None or self.workload.finished
        return bool(closed and all(member.result for member in self.members))

    @property
    def on_worker_lost(self) -> OnWorkerLost:
        wish = self.wish(names.ON_WORKER_LOST)
        if wish is None:
            return self.rules.on_worker_lost
        # A value we cannot read gets the policy that cannot run the job twice.
        return OnWorkerLost.RETRY if wish.strip().lower() == "retry" else OnWorkerLost.WAIT

    def other_checks_are_ready(self, workload: Workload) -> bool:
        return all(
            check.state == CheckState.READY for check in workload.checks if check.name != self.rules.check
        )

    def wish(self, annotation: str) -> str | None:
        return next((value for job in self.members for key, value in job.wishes if key == annotation), None)

    def pairs(self, site: Site) -> list[tuple[Job, Job | None]]:
        """Each of the manager's objects, with its copy on this worker."""
        remotes = {job.name: job for job in site.jobs if job.source_id in self.sources}
        return [(member, remotes.get(member.name)) for member in self.members]

    def lost_since(self, site: Site, recorded: float | None = None) -> float:
        """While the manager was out of reach too, the fault may have been ours. That does not count."""
        since = min(site.health.down_since or self.now, recorded or self.now)
        return max(since, self.manager_failed_at)


def _as_written(later: Workload, first: Workload) -> Workload:
    """Kueue makes an elastic job's later Workloads from the running job, the manager's flavors included."""
    raw = later.packed.unpack()
    restore_templates(each(raw, "spec.podSets.*.template"), first.packed.unpack())
    return replace(later, packed=Packed.of(raw))


def _seniority(workload: Workload) -> tuple[object, ...]:
    if workload.finished == REPLACED:
        # It keeps the record until its successor has a copy of it.
        return (workload.record.run is not None, False, workload.created, int(workload.version))
    return (workload.record != NO_RECORD, True, -workload.replica, workload.reserved_at is not None)
