"""Fresh reads of a run's cluster, for the moments when a cache is not proof enough."""

import time

from multidispatch.api.objects import dig, one_line
from multidispatch.api.permissions import EACH_KIND, Permission, Scope
from multidispatch.api.record import Run
from multidispatch.api.resources import EVENTS, PODS, WORKLOADS
from multidispatch.api.workload import Workload
from multidispatch.dispatch.notes import Inspection
from multidispatch.dispatch.observation import Observation
from multidispatch.fleet.connection import Connection
from multidispatch.kube.client import Client, selector_for
from multidispatch.kube.errors import ForbiddenError

PERMISSIONS = (
    Permission(Scope.WORKER_NAMESPACES, "get", WORKLOADS),
    Permission(Scope.WORKER_NAMESPACES, "get", EACH_KIND),
    Permission(Scope.WORKER_NAMESPACES, "list", PODS),
    Permission(Scope.WORKER_NAMESPACES, "list", EVENTS),
)


async def inspect(seen: Observation, workload: Workload, run: Run, connection: Connection) -> Inspection:
    started, namespace = time.time(), seen.key.namespace
    # The copy is read first. Once it is gone, a job that is created late can no longer start.
    raw = await connection.copies.refresh(workload.name, namespace)
    remains = "its Workload" if raw and run.copy_uid == raw["metadata"]["uid"] else None
    complaint, namesake = None, None
    if informer := connection.jobs.get(seen.key.kind):
        for member in seen.members:
            if raw := await informer.refresh(member.name, namespace):
                namesake = raw["metadata"]["uid"]
                if (job := informer.get(member.name, namespace)) and job.source_id in seen.sources:
                    remains = "the job"
                    if not job.started:
                        complaint = await _latest_warning(connection.client, namespace, job.uid)
    if remains is None and await _has_live_pods(seen, connection.client, namesake):
        remains = "its Pods"
    return Inspection(run.copy_uid, started, remains, complaint)


async def _has_live_pods(seen: Observation, client: Client, namesake: str | None) -> bool:
    """Pods outlive a job that someone else deleted in the background, or orphaned."""
    labels = seen.kind.pod_selector(seen.members[0].packed.unpack()) if seen.kind and seen.members else None
    if not labels:
        return False
    try:
        pods = await client.list_all(PODS, seen.key.namespace, selector=selector_for(labels))
    except ForbiddenError:
        return False
    if namesake:  # Another job has taken the name. Its Pods carry the same label, and are not ours to await.
        pods = [
            pod
            for pod in pods
            for owner in dig(pod, "metadata.ownerReferences", ())
            if owner["name"] == seen.key.name and owner["uid"] != namesake
        ]
    return any(dig(pod, "status.phase") not in ("Succeeded", "Failed") for pod in pods)


async def _latest_warning(client: Client, namespace: str, uid: str) -> str | None:
    try:
        events = await client.list_all(EVENTS, namespace, fields=f"involvedObject.uid={uid},type=Warning")
    except ForbiddenError:
        return None
    latest = max(events, key=lambda event: event.get("lastTimestamp") or "", default=None)
    return one_line(latest.get("message", "")) if latest else None
