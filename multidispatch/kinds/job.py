"""A slim view of a job of any kind, on the manager or on a worker."""

from dataclasses import dataclass

from multidispatch.api import names
from multidispatch.api.objects import JobKey, dig, digest, seconds_of, shared
from multidispatch.api.packed import Packed
from multidispatch.api.record import Source
from multidispatch.api.resources import Json
from multidispatch.api.wishes import Annotations, our_annotations
from multidispatch.kinds.base import Kind, Result


@dataclass(frozen=True, slots=True)
class Job:
    key: JobKey
    name: str
    """Differs from the key's only for a member of a Pod group."""
    uid: str
    version: str
    created: float
    deleting: bool
    finalizers: tuple[str, ...]
    parent_uid: str
    """The UID of its controller, if it has one."""
    queue: str
    problem: str | None
    started: bool
    active: bool
    result: Result | None
    edits_digest: str
    wishes: Annotations
    """Its annotations in our group."""
    source: Source | None
    """On a worker, what it is a copy of. None if Kueue's own MultiKueue made it."""
    workload: str
    """On a worker, the name of the Workload that it is to adopt."""
    packed: Packed

    @classmethod
    def of(cls, kind: Kind, raw: Json, source: Source | None = None) -> "Job":
        metadata = raw["metadata"]
        labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
        deleting = "deletionTimestamp" in metadata
        edits = [labels.get(names.PRIORITY_CLASS), *(dig(raw, path) for path in kind.forwarded)]
        return cls(
            key=kind.key(raw),
            name=metadata["name"],
            uid=metadata["uid"],
            version=metadata["resourceVersion"],
            created=seconds_of(metadata["creationTimestamp"]),
            deleting=deleting,
            finalizers=tuple(metadata.get("finalizers", ())),
            parent_uid=next(
                (one["uid"] for one in metadata.get("ownerReferences", ()) if one.get("controller")), ""
            ),
            queue=shared(labels.get(names.QUEUE_NAME, "")),
            problem=None if source else kind.problem(raw),
            started=kind.has_started(raw),
            active=kind.is_active(raw),
            # Deleting a job stops its Pods, and how they exit then is not a result.
            result=None if deleting else kind.result(raw),
            edits_digest=digest(edits),
            wishes=our_annotations(annotations),
            source=source,
            workload=annotations.get(names.PREBUILT_WORKLOAD) or labels.get(names.PREBUILT_WORKLOAD, ""),
            packed=Packed.of(raw),
        )

    @property
    def source_id(self) -> str:
        """What it is a copy of: a job's UID, or just its Workload's name if Kueue made the copy."""
        return self.source.uid if self.source else self.workload
