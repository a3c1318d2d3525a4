"""Would this worker admit this job now? The answer only guides: the worker's own Kueue decides."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from multidispatch.api.multikueue import Object
from multidispatch.api.objects import one_line
from multidispatch.api.queues import ClusterQueue, Cohort, LocalQueue, ResourceFlavor, ResourceGroup, Slot
from multidispatch.api.workload import Usage
from multidispatch.placement.cohorts import QuotaTree
from multidispatch.placement.demand import Demand, PodSet
from multidispatch.placement.ledger import Ledger

View_co = TypeVar("View_co", covariant=True)
Available = Callable[[Slot], int]


class Cache(Protocol[View_co]):
    def get(self, name: str, namespace: str = "") -> View_co | None: ...
    def __iter__(self) -> Iterator[View_co]: ...


class Queues(NamedTuple):
    """What is cached of one worker."""

    local: Cache[LocalQueue]
    cluster: Cache[ClusterQueue]
    flavors: Cache[ResourceFlavor]
    cohorts: Cache[Cohort]
    namespaces: Cache[Object]


class Fit(IntEnum):
    """From best to worst."""

    OWN = 0
    BORROWED = 1
    UNKNOWN = 2
    FULL = 3
    NEVER = 4
    """Not until someone changes the worker's configuration."""


class Estimate(NamedTuple):
    fit: Fit
    reason: str = ""
    usage: Usage | None = None
    load: float = 0.0
    """The share of its scarcest quota that would be in use with the job."""
    backlog: int = 0
    preempts: bool = False
    """Whether an offer here could evict other jobs."""

    @property
    def has_room(self) -> bool:
        return self.fit <= Fit.BORROWED


BLIND = Estimate(Fit.UNKNOWN)


def estimate(demand: Demand, queues: Queues, ledger: Ledger, new_queue: str | None = None) -> Estimate:
    """`new_queue` is the ClusterQueue to assume if the LocalQueue would be created with the offer."""
    local = queues.local.get(demand.queue, demand.namespace)
    if local is None and new_queue is None:
        return Estimate(Fit.NEVER, f"LocalQueue {demand.namespace}/{demand.queue} does not exist")
    if local and local.stop_policy != "None":
        return Estimate(Fit.NEVER, f"LocalQueue {demand.namespace}/{demand.queue} is stopped")
    name = local.cluster_queue if local else new_queue or ""
    if (queue := queues.cluster.get(name)) is None:
        return Estimate(Fit.NEVER, f"ClusterQueue {name} does not exist")
    if closed := _why_closed(queue, queues.namespaces.get(demand.namespace)):
        return Estimate(Fit.NEVER, closed)

    def free(slot: Slot) -> int:
        return queue.quotas[slot].nominal_quota - ledger.used(queue, slot)

    backlog, lacking = queue.pending + ledger.open_offers(name), ""
    for fit, available in _allowances(queue, queues, ledger, free):
        taken = _assign(demand, queue, queues.flavors, available)
        if isinstance(taken, str):
            lacking = taken
            continue
        reason = f"not enough free quota for {lacking}" if fit is Fit.FULL else ""
        if (
            not reason
            and queue.queueing_strategy == "StrictFIFO"
            and queue.pending > ledger.open_offers(name)
        ):
            fit, reason = Fit.FULL, "earlier jobs are waiting in a StrictFIFO queue"
        shares = (
            1 - (free(slot) - amount) / (queue.quotas[slot].nominal_quota or 1)
            for slot, amount in taken.items()
        )
        return Estimate(
            fit, reason, Usage(name, tuple(taken.items())), max(shares, default=0), backlog, queue.preempts
        )
    return Estimate(Fit.NEVER, f"no flavor that suits the job has enough quota for {lacking}")


def _allowances(
    queue: ClusterQueue, queues: Queues, ledger: Ledger, free: Available
) -> Iterator[tuple[Fit, Available]]:
    """How much a job may take for each kind of fit, best first."""
    if not queue.parent:
        yield Fit.OWN, free
        yield Fit.FULL, lambda slot: queue.quotas[slot].nominal_quota
        return
    tree = QuotaTree(queues.cluster, queues.cohorts, ledger.used)
    # Own quota that is lent out is not free until it has been reclaimed.
    yield Fit.OWN, lambda slot: min(free(slot), tree.available(queue, slot))
    yield Fit.BORROWED, partial(tree.available, queue)
    yield Fit.FULL, partial(QuotaTree(queues.cluster, queues.cohorts, lambda *_: 0).available, queue)


def _why_closed(queue: ClusterQueue, namespace: Object | None) -> str | None:
    if queue.stop_policy != "None":
        return f"ClusterQueue {queue.name} is stopped"
    if (active := queue.condition("Active")).get("status") == "False":
        return one_line(f"ClusterQueue {queue.name} is inactive: {active.get('message')}")
    selector = queue.namespace_selector
    if selector is None or (namespace and not selector.matches(namespace.metadata.labels)):
        return f"ClusterQueue {queue.name} does not select the namespace"
    return None


def _assign(
    demand: Demand, queue: ClusterQueue, flavors: Cache[ResourceFlavor], available: Available
) -> dict[Slot, int] | str:
    """Picks flavors as Kueue would. Returns the quota that takes, or the resources that are lacking."""
    taken: dict[Slot, int] = {}
    for pod_set in demand.pod_sets:
        wanted = dict(pod_set.amounts)
        for group in queue.resource_groups:
            if "pods" in group.covered_resources:
                wanted["pods"] = pod_set.pods * 1000
            if amounts := {name: wanted.pop(name) for name in group.covered_resources if name in wanted}:
                choice = _first_flavor(
                    pod_set, amounts, group, flavors, lambda slot: available(slot) - taken.get(slot, 0)
                )
                if isinstance(choice, str):
                    return choice
                taken.update({slot: taken.get(slot, 0) + amount for slot, amount in choice.items()})
        if wanted:
            return ", ".join(wanted)
    return taken


def _first_flavor(
    pod_set: PodSet,
    amounts: dict[str, int],
    group: ResourceGroup,
    flavors: Cache[ResourceFlavor],
    left: Available,
) -> dict[Slot, int] | str:
    lacking = list(amounts)
    for quotas in group.flavors:
        flavor = flavors.get(quotas.name)
        if flavor is None or pod_set.accepts(flavor):
            covered = {quota.name for quota in quotas.resources}
            short = [
                name
                for name, amount in amounts.items()
                if name not in covered or amount > left((quotas.name, name))
            ]
            if not short:
                return {(quotas.name, name): amount for name, amount in amounts.items()}
            lacking = min(lacking, short, key=len)
    return ", ".join(lacking)
