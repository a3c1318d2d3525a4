"""The only simulated part: a scheduler and kubelet in one, which moves Pods along and runs no container."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import structlog

from multidispatch.api.objects import timestamp
from multidispatch.api.resources import PODS, Json
from multidispatch.kube.backoff import backoff
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.errors import ConflictError, KubeError, NotFoundError
from multidispatch.kube.informer import Change, Informer
from multidispatch.kube.tasks import wait_for_event
from multidispatch.sandbox.pods import EXIT_ON_SIGTERM, Script, ended_status, has_ended, running_status

log = structlog.get_logger()

UNTIL_CHANGED = math.inf


@dataclass
class _Life:
    """One Pod as last seen. We keep its times ourselves, because a status has whole seconds only."""

    pod: Json | None
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    started: float = field(default_factory=time.monotonic)
    deleted: float | None = None


class Node:
    def __init__(self, name: str, client: Client, serves: Callable[[str], bool] = lambda _: True) -> None:
        """`serves` says in which namespaces it looks after Pods."""
        self.name = name
        self._client = client
        self._lives: dict[str, _Life] = {}
        self._tasks = asyncio.TaskGroup()
        self.pods: Informer[Json] = Informer(
            client, PODS, lambda pod: pod if serves(pod["metadata"]["namespace"]) else None
        )

    async def run(self) -> None:
        self.pods.on_change.append(self._notice)
        async with self._tasks:
            await self.pods.run()

    def _notice(self, change: Change[Json]) -> None:
        old_uid, uid = (pod["metadata"]["uid"] if pod else "" for pod in (change.old, change.new))
        if old_uid and old_uid != uid:
            gone = self._lives.pop(old_uid)
            gone.pod = None
            gone.changed.set()
        if uid in self._lives:
            self._lives[uid].pod = change.new
            self._lives[uid].changed.set()
        elif uid:
            self._lives[uid] = _Life(change.new)
            self._tasks.create_task(self._look_after(self._lives[uid]))

    async def _look_after(self, life: _Life) -> None:
        failures = 0
        while pod := life.pod:
            try:
                pause, failures = await self._step(pod, life), 0
            except KubeError as error:
                failures += 1
                pause = backoff(failures, first=0.1, limit=2)
                if not isinstance(error, ConflictError | NotFoundError):
                    log.warning("cannot update a Pod", pod=pod["metadata"]["name"], error=str(error))
            await wait_for_event(life.changed, None if pause == UNTIL_CHANGED else pause)

    async def _step(self, pod: Json, life: _Life) -> float:
        """Makes at most one write. Returns the seconds until the Pod next needs a look."""
        script, now = Script.of(pod), time.monotonic()
        is_running = pod["status"].get("phase") == "Running"
        if has_ended(pod):
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                await self._remove(pod)
        elif "deletionTimestamp" in pod["metadata"]:
            life.deleted = life.deleted or now
            if is_running and (left := life.deleted + script.stop_after - now) > 0:
                return left
            await self._report(pod, ended_status(pod, timestamp(time.time()), EXIT_ON_SIGTERM))
        elif is_running:
            if (left := life.started + script.run_for - now) > 0:
                return left
            await self._report(
                pod, ended_status(pod, timestamp(time.time()), script.exit_code, script.message)
            )
        elif pod["spec"].get("nodeName"):
            life.started = now
            await self._report(pod, running_status(pod, timestamp(time.time())))
        elif not pod["spec"].get("schedulingGates"):
            await self._bind(pod)
        return UNTIL_CHANGED

    async def _bind(self, pod: Json) -> None:
        metadata = {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
        binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": self.name}}
        path = path_of(PODS, metadata["namespace"], metadata["name"], "binding")
        await self._client.transport.request("POST", path, body=binding)

    async def _report(self, pod: Json, status: Json) -> None:
        await self._client.replace(PODS, pod | {"status": status}, subresource="status")

    async def _remove(self, pod: Json) -> None:
        metadata = pod["metadata"]
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
        path = path_of(PODS, metadata["namespace"], metadata["name"])
        await self._client.transport.request("DELETE", path, body=options)
