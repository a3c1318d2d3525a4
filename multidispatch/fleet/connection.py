"""One connection to a worker, with the caches that it fills."""

from functools import partial

from multidispatch.api.permissions import EACH_KIND, WATCH, Permission, Scope
from multidispatch.api.resources import WORKLOADS
from multidispatch.api.workload import Copy
from multidispatch.fleet.index import Index
from multidispatch.fleet.inventory import Inventory
from multidispatch.fleet.ownership import Ownership
from multidispatch.fleet.references import References
from multidispatch.kinds.job import Job
from multidispatch.kube.watches import Watches

PERMISSIONS = (
    Permission(Scope.WORKER, WATCH, WORKLOADS),
    Permission(Scope.WORKER, WATCH, EACH_KIND),
)


class Connection:
    def __init__(
        self, cluster: str, watches: Watches, ownership: Ownership, copies: Index[Copy], jobs: Index[Job]
    ) -> None:
        self.watches = watches
        self.client = watches.client
        selector = ownership.selector
        self.copies = copies.follow(
            cluster, watches.add(WORKLOADS, partial(ownership.copy, cluster), selector=selector)
        )
        self.inventory = Inventory(watches)
        self.references = References(watches, ownership.manager.kinds.values())
        self.jobs = {
            name: jobs.follow(
                cluster, watches.add(kind.resource, partial(ownership.job, cluster, kind), selector=selector)
            )
            for name, kind in ownership.manager.kinds.items()
        }
