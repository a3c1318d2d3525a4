"""Tells our objects on a worker from everyone else's. What is not ours never enters a cache."""

from dataclasses import dataclass

from multidispatch.api import names
from multidispatch.api.objects import JobKey, dig
from multidispatch.api.record import Source
from multidispatch.api.resources import Json
from multidispatch.api.workload import Copy, Workload, owner_of
from multidispatch.fleet.index import key_of
from multidispatch.fleet.manager import Manager
from multidispatch.kinds.base import Kind
from multidispatch.kinds.job import Job


@dataclass(frozen=True)
class Ownership:
    manager: Manager
    manager_id: str
    """Sets us apart from another manager that uses the same origin."""
    origin: str

    @property
    def selector(self) -> str:
        return f"{names.ORIGIN}={self.origin}"

    def mark(self, cluster: str, original: Workload | Job) -> Json:
        """The metadata that makes an object ours."""
        job = key_of(original)
        spec = original.spec_digest if isinstance(original, Workload) else original.edits_digest
        source = Source(
            manager=self.manager_id,
            cluster=cluster,
            uid=original.uid,
            kind=job.kind,
            name=job.name,
            spec=spec,
        )
        return {"labels": {names.ORIGIN: self.origin}, "annotations": {names.SOURCE: source.encode()}}

    @property
    def supply_mark(self) -> Json:
        """The metadata of a ConfigMap or Secret that we send along with jobs."""
        return {"labels": {names.ORIGIN: self.origin}, "annotations": {names.SUPPLIED_BY: self.manager_id}}

    def supplied(self, raw: Json) -> bool:
        return all(
            mark.items() <= raw["metadata"].get(part, {}).items() for part, mark in self.supply_mark.items()
        )

    def copy(self, cluster: str, raw: Json) -> Copy | None:
        source, metadata = _source_of(raw), raw["metadata"]
        if not self._may_be_ours(cluster, raw, source):
            return None
        if source:
            return Copy.of(raw, JobKey(source.kind, metadata["namespace"], source.name), source)
        local = self.manager.workloads.get(metadata["name"], metadata["namespace"])
        job = local.job if local else owner_of(raw)
        return Copy.of(raw, job, None) if job else None

    def job(self, cluster: str, kind: Kind, raw: Json) -> Job | None:
        source = _source_of(raw)
        if not self._may_be_ours(cluster, raw, source):
            return None
        job = Job.of(kind, raw, source)
        # Operators pass labels and annotations on to the children of a job. Those are not ours to manage.
        is_child = any(owner.get("controller") for owner in dig(raw, "metadata.ownerReferences", ()))
        return (
            None if is_child or (source and (source.kind, source.name) != (kind.name, job.key.name)) else job
        )

    def _may_be_ours(self, cluster: str, raw: Json, source: Source | None) -> bool:
        if dig(raw, "metadata.labels", {}).get(names.ORIGIN) != self.origin:
            return False
        if source is None:
            # Made by Kueue's own MultiKueue. It is ours only as long as a local Workload vouches for it.
            return names.SOURCE not in dig(raw, "metadata.annotations", {})
        # Two MultiKueueClusters may lead to one worker. Each must leave the other's objects alone.
        other_name = source.cluster != cluster and self.manager.clusters.get(source.cluster)
        return source.manager == self.manager_id and not other_name


def _source_of(raw: Json) -> Source | None:
    return Source.decode(dig(raw, "metadata.annotations", {}).get(names.SOURCE))
