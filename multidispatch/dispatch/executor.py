"""Carries out actions. These are the only writes that dispatch makes."""

import time
from collections.abc import Awaitable

import structlog

from multidispatch.api import names
from multidispatch.api.objects import dig, one_line
from multidispatch.api.permissions import EACH_KIND, Permission, Scope
from multidispatch.api.resources import WORKLOADS, Json
from multidispatch.api.workload import CheckState, Copy, Workload
from multidispatch.dispatch import actions, bodies
from multidispatch.dispatch.inspection import inspect
from multidispatch.dispatch.metrics import Metrics
from multidispatch.dispatch.observation import Observation
from multidispatch.dispatch.supplies import prepare_namespace, supply
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.fleet import Fleet
from multidispatch.kinds.job import Job
from multidispatch.kube.errors import ApiError, ConflictError, ForbiddenError, NotFoundError
from multidispatch.kube.events import Recorder, Subject
from multidispatch.kube.informer import Informer

log = structlog.get_logger()

PERMISSIONS = (
    Permission(Scope.MANAGER, "patch", WORKLOADS),
    Permission(Scope.MANAGER, "patch", WORKLOADS, "status"),
    Permission(Scope.MANAGER, "patch", EACH_KIND, "status"),
    Permission(Scope.WORKER_NAMESPACES, "get create patch delete", WORKLOADS),
    Permission(Scope.WORKER_NAMESPACES, "patch", WORKLOADS, "status"),
    Permission(Scope.WORKER_NAMESPACES, "get create patch delete", EACH_KIND),
)


class Executor:
    def __init__(self, fleet: Fleet, recorder: Recorder, metrics: Metrics) -> None:
        self._manager = fleet.manager
        self._ownership = fleet.ownership
        self._recorder = recorder
        self._metrics = metrics

    async def on_manager(self, seen: Observation, action: actions.ManagerAction) -> None:
        """Every write is guarded by the version that the decision saw."""
        workloads = self._manager.workloads
        match action:
            case actions.Nominate() | actions.Commit() | actions.SetCheck():
                body = bodies.admission_status(action, seen.rules.check, time.time())
                client, manager = self._manager.client, bodies.ADMISSION_MANAGER
                workloads.remember(await client.apply(WORKLOADS, body, manager=manager, subresource="status"))
            case actions.ClearPlacement(workload):
                patch: Json = {"status": {"clusterName": None, "nominatedClusterNames": None}}
                await _patch(workloads, seen, workload, patch, "status")
            case actions.SetRecord(workload, record):
                annotations: Json = {names.RECORD: record.encode()}
                if not (record.run and (record.run.lost_since or record.run.ending)):
                    annotations[names.RELEASE] = None
                await _patch(workloads, seen, workload, {"metadata": {"annotations": annotations}})
            case actions.SetStatus(job, status):
                shadow = self._manager.shadow_of(job)
                if shadow and seen.kind and (translated := seen.kind.shadow_status(status)):
                    await _patch(
                        self._manager.jobs[shadow.key.kind], seen, shadow, {"status": translated}, "status"
                    )
                await _patch(self._manager.jobs[seen.key.kind], seen, job, {"status": status}, "status")
        seen.notes.did(action, time.time())
        self._report(seen, action)

    async def on_worker(
        self, seen: Observation, cluster: str, connection: Connection, action: actions.WorkerAction
    ) -> None:
        mark, notes = self._ownership.mark, seen.notes
        match action:
            case actions.Offer(workload):
                if refusal := await _refusal_of(self._offer(seen, cluster, connection, action)):
                    await self.on_manager(seen, actions.NoteRefusal(workload, cluster, refusal))
                else:
                    notes.offered_to |= {cluster}
                    self._metrics.offered(workload, cluster)
            case actions.Start(job, workload, run) if seen.kind:
                body = bodies.job_copy(seen.kind, job, workload, mark(cluster, job))
                if refusal := await _refusal_of(_create(connection.jobs[seen.key.kind], body)):
                    notes.start_refusal = (run.copy_uid, refusal)
                else:
                    self._metrics.started(workload)
            case actions.Supply(_, copy, needs):
                if refusal := await _refusal_of(self._supply(seen, connection, action)):
                    notes.start_refusal = (copy.uid, refusal)
                notes.supplied = needs
            case actions.Update():
                await self._update(seen, cluster, connection, action)
            case actions.OpenGate(copy, patch, turn_began):
                notes.gate = (copy.uid, turn_began)  # First, as the job may be decided again meanwhile.
                await _patch(connection.copies, seen, copy, patch, "status")
            case actions.Delete(target, unless_changed, wait_for_pods):
                await _informer_of(connection, seen, target).delete(
                    target.name,
                    seen.key.namespace,
                    uid=target.uid,
                    version=target.version if unless_changed else "",
                    propagation="Foreground" if wait_for_pods else "Background",
                )
                notes.deleted(cluster, target, time.time())
            case actions.Inspect(workload, run):
                notes.inspection = await inspect(seen, workload, run, connection)
        log.debug("done", job=str(seen.key), action=type(action).__name__, cluster=cluster)

    async def _offer(
        self, seen: Observation, cluster: str, connection: Connection, offer: actions.Offer
    ) -> None:
        if template := seen.rules.policy.follow.namespace:
            await prepare_namespace(connection, cluster, offer.workload, template)
        await _create(
            connection.copies, bodies.workload_copy(offer, self._ownership.mark(cluster, offer.workload))
        )

    async def _supply(self, seen: Observation, connection: Connection, action: actions.Supply) -> None:
        follow = seen.rules.policy.follow
        originals = (action.workload.packed, *(member.packed for member in seen.members))
        specs = [packed.unpack()["spec"] for packed in originals]
        for note in await supply(self._ownership, connection.client, specs, action.copy, follow):
            self._warn(action.workload, "NotSent", note)

    async def _update(
        self, seen: Observation, cluster: str, connection: Connection, action: actions.Update
    ) -> None:
        patch = action.patch
        if action.copy_of:
            patch = bodies.marked(patch, self._ownership.mark(cluster, action.copy_of))
        try:
            await _patch(_informer_of(connection, seen, action.target), seen, action.target, patch)
        except ApiError as error:
            if not error.is_refusal or isinstance(error, NotFoundError):
                raise
            seen.notes.unpatchable |= {action.target.version}
            if seen.workload:
                self._warn(seen.workload, "UpdateRefused", f"{cluster}: {one_line(error.message)}")

    def _report(self, seen: Observation, action: actions.ManagerAction) -> None:
        """Success is silent: only what a user would want explained becomes an Event."""
        log.debug("done", job=str(seen.key), action=type(action).__name__)
        match action:
            case actions.Commit(workload, cluster):
                log.info("dispatched", job=str(seen.key), cluster=cluster)
                self._metrics.committed(workload, cluster)
            case actions.SetStatus():
                if (lag := seen.notes.take_lag(seen.now, time.time())) is not None:
                    self._metrics.mirrored(lag)
            case actions.SetCheck(workload, CheckState.REJECTED, message):
                self._warn(workload, "Rejected", message)
            case actions.NoteRefusal(workload, cluster, message):
                self._warn(workload, "Refused", f"{cluster}: {message}")
                self._metrics.retried(cluster, "Refused")
            case actions.SetRecord(workload, record):
                run, before = record.run, workload.record.run
                if run and run.ending and before and not before.ending:
                    self._warn(workload, run.ending.reason, f"{run.cluster}: {run.ending.message}")
                elif before and run is None:
                    self._metrics.retried(record.attempts[-1].cluster, record.attempts[-1].reason)

    def _warn(self, workload: Workload, reason: str, note: str) -> None:
        subject = Subject(
            WORKLOADS.api_version, WORKLOADS.kind, workload.name, workload.uid, workload.namespace
        )
        self._recorder.warn(subject, reason, note)


async def _refusal_of(request: Awaitable[None]) -> str | None:
    """The worker's reason, if it says no. Any other failure is raised, to be tried again."""
    try:
        await request
    except ApiError as error:
        if not error.is_refusal:
            raise
        return one_line(error.message)
    return None


async def _create(informer: Informer[Copy] | Informer[Job], body: Json) -> None:
    name, namespace = body["metadata"]["name"], body["metadata"]["namespace"]
    try:
        await informer.create(body)
    except ConflictError:
        # It may be our own, from a request whose reply was lost.
        existing, found = await informer.refresh(name, namespace), informer.get(name, namespace)
        if found and found.source:
            return
        if (
            existing
            and dig(existing, "metadata.annotations", {}).get(names.SOURCE)
            != body["metadata"]["annotations"][names.SOURCE]
        ):
            raise ForbiddenError(
                403, f"a {body['kind']} named {namespace}/{name} is already there, and is not ours"
            ) from None
        raise


async def _patch(
    informer: Informer[Workload] | Informer[Copy] | Informer[Job],
    seen: Observation,
    target: Workload | Copy | Job,
    patch: Json,
    subresource: str = "",
) -> None:
    await informer.patch(
        target.name, seen.key.namespace, patch, version=target.version, subresource=subresource
    )


def _informer_of(
    connection: Connection, seen: Observation, target: Copy | Job
) -> Informer[Copy] | Informer[Job]:
    return connection.copies if isinstance(target, Copy) else connection.jobs[seen.key.kind]
