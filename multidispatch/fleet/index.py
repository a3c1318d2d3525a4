"""Everything that is cached about a job, on any cluster, found by its key."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from multidispatch.api.objects import JobKey
from multidispatch.api.workload import Copy, Workload
from multidispatch.kinds.job import Job
from multidispatch.kube.informer import Change, Informer

View = TypeVar("View", bound=Workload | Copy | Job)
MANAGER = ""


def key_of(view: Workload | Copy | Job) -> JobKey:
    return view.key if isinstance(view, Job) else view.job


class Index(Generic[View]):
    """Looking a job up costs the same however many clusters there are."""

    def __init__(self) -> None:
        self.on_change: list[Callable[[str, Change[View]], None]] = []
        self._entries: dict[JobKey, tuple[tuple[str, View], ...]] = {}

    def follow(self, cluster: str, informer: Informer[View]) -> Informer[View]:
        informer.on_change.append(lambda change: self._apply(cluster, change))
        return informer

    def located(self, key: JobKey) -> tuple[tuple[str, View], ...]:
        """Each of the job's objects, with the name of its cluster."""
        return self._entries.get(key, ())

    def get(self, key: JobKey) -> tuple[View, ...]:
        return tuple(view for _, view in self.located(key))

    def __contains__(self, key: JobKey) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[JobKey]:
        return iter(list(self._entries))

    def _apply(self, cluster: str, change: Change[View]) -> None:
        if old := change.old:
            others = tuple(entry for entry in self._entries.pop(key_of(old)) if entry[1] is not old)
            if others:
                self._entries[key_of(old)] = others
        if new := change.new:
            self._entries[key_of(new)] = (*self.located(key_of(new)), (cluster, new))
        for handler in self.on_change:
            handler(cluster, change)


class Placed:
    """The unfinished jobs whose Workloads name each cluster, so that its troubles concern only those."""

    def __init__(self, workloads: Informer[Workload]) -> None:
        self._by_cluster: defaultdict[str, dict[str, JobKey]] = defaultdict(dict)
        workloads.on_change.append(self._apply)

    def on(self, cluster: str) -> list[JobKey]:
        return list(self._by_cluster.get(cluster, {}).values())

    def _apply(self, change: Change[Workload]) -> None:
        if (old := change.old) and not old.finished:
            for cluster in old.clusters:
                del self._by_cluster[cluster][old.uid]
                if not self._by_cluster[cluster]:
                    del self._by_cluster[cluster]
        if (new := change.new) and not new.finished:
            for cluster in new.clusters:
                self._by_cluster[cluster][new.uid] = new.job
