"""Copies the logs of many containers into one response. Nothing is read until the last piece is written."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, aclosing

from multidispatch.api.logs import LogOptions
from multidispatch.api.objects import one_line
from multidispatch.api.resources import PODS
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.errors import KubeError, NotFoundError
from multidispatch.kube.tasks import wait_for_event
from multidispatch.server.logs.containers import Container, started_containers
from multidispatch.server.logs.errors import RefusedError
from multidispatch.server.logs.lines import whole_lines
from multidispatch.server.logs.pods import Found, RunPods

STALLED_READER = 300.0
SILENT_WORKER = 30.0
LOOK_FOR_PODS = (1.0, 10.0)
"""Seconds between looks while no container is being followed, and while one is."""


class Relay:
    def __init__(
        self,
        worker: Client,
        namespace: str,
        options: LogOptions,
        write: Callable[[bytes], Awaitable[None]],
    ) -> None:
        self.complete = True
        self._worker = worker
        self._namespace = namespace
        self._options = options
        self._write = write
        self._turn = asyncio.Lock()

    async def copy(self, found: Found) -> None:
        for container in started_containers(found.pods, self._options):
            await self._copy(container)

    async def follow(
        self, found: Found | None, pods: RunPods, slot: Callable[[], AbstractContextManager[None]]
    ) -> None:
        """Takes up containers as they start, until the job has ended or left the worker."""
        seen: set[tuple[str, str, int]] = set()
        put_off: set[tuple[str, str, int]] = set()
        active: set[Container] = set()
        one_ended = asyncio.Event()

        async def follow_one(container: Container) -> None:
            try:
                with slot():
                    await self._copy(container)
                one_ended.set()
            except RefusedError as error:
                seen.remove(container.instance)  # The next look tries it again.
                if container.instance not in put_off:
                    put_off.add(container.instance)
                    await self.report(error, container.prefix)
            active.remove(container)

        async with asyncio.TaskGroup() as group:
            while found:
                for container in started_containers(found.pods, self._options):
                    if container.instance in seen:
                        continue
                    seen.add(container.instance)
                    if container.running:
                        active.add(container)
                        group.create_task(follow_one(container))
                    else:
                        await self._copy(container)
                if found.ended:
                    break
                await wait_for_event(one_ended, LOOK_FOR_PODS[bool(active)])
                found = await pods.find()

    async def _copy(self, container: Container) -> None:
        path = path_of(PODS, self._namespace, container.pod, "log")
        query = self._options.for_container(container.name).query()
        prefix = container.prefix if self._options.prefix else b""
        patience = None if self._options.follow else SILENT_WORKER
        try:
            async with aclosing(self._worker.stream(path, query, patience=patience)) as chunks:
                async for lines in whole_lines(chunks):
                    await self._send(prefix, lines)
        except KubeError as error:
            if not (isinstance(error, NotFoundError) and await self._is_gone(container)):
                await self.report(error, container.prefix)

    async def _is_gone(self, container: Container) -> bool:
        """A 404 may also be about its node."""
        try:
            return not await self._worker.list_all(
                PODS, self._namespace, fields=f"metadata.name={container.pod}"
            )
        except KubeError:
            return False

    async def report(self, error: object, prefix: bytes = b"") -> None:
        """The status line is long gone, so a failure becomes a line of the log."""
        self.complete = False
        await self._send(prefix, [f"multidispatch: {one_line(error)}".encode()])

    async def _send(self, prefix: bytes, lines: list[bytes]) -> None:
        async with self._turn, asyncio.timeout(STALLED_READER):
            await self._write(b"".join(prefix + line + b"\n" for line in lines))
