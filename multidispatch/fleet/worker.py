"""A worker cluster across its connections: credentials change, but its name and its health carry on."""

import asyncio
from collections.abc import Callable
from typing import Any

import structlog

from multidispatch.api.objects import one_line
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.credentials import UnusableClusterError
from multidispatch.fleet.health import UNKNOWN, Health, Reach
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import running

log = structlog.get_logger()

PAUSE_AFTER_CRASH = 5.0


class Worker:
    def __init__(
        self, name: str, connect: Callable[[str, Endpoint], Connection], on_health: Callable[["Worker"], None]
    ) -> None:
        self.name = name
        self.connection: Connection | None = None
        self.health = UNKNOWN
        self.unusable: UnusableClusterError | None = None
        self._kind_health: dict[str, Health] = {}
        self._absent_kinds: set[str] = set()
        self._connect = connect
        self._on_health = on_health
        self._endpoint: Endpoint | None = None
        self._reconfigured = asyncio.Event()

    def configure(self, source: Endpoint | UnusableClusterError) -> None:
        endpoint, self.unusable = (source, None) if isinstance(source, Endpoint) else (None, source)
        if endpoint != self._endpoint:
            self._endpoint, self.connection = endpoint, None
            self._reconfigured.set()
        self._assess()

    def health_for(self, kind: str) -> Health:
        """Whether we can see this kind's jobs here. A kind that is not installed has none to see."""
        return self._kind_health.get(kind, self.health)

    def why_not(self, kind: str) -> str | None:
        """Why a job of this kind cannot be sent here now."""
        if kind in self._absent_kinds:
            return f"{kind} is not installed"
        return self.health_for(kind).message or None

    async def run(self) -> None:
        while True:
            self._reconfigured.clear()
            try:
                await self._stay_connected()
            except Exception:
                # Whatever one worker provokes, the others must carry on.
                log.exception("connection crashed", cluster=self.name)
                await asyncio.sleep(PAUSE_AFTER_CRASH)

    async def _stay_connected(self) -> None:
        if self._endpoint is None:
            await self._reconfigured.wait()
            return
        connection = self.connection = self._connect(self.name, self._endpoint)
        connection.watches.on_health.append(self._assess)
        try:
            async with connection.client, running(connection.watches.run()):
                await self._reconfigured.wait()
        finally:
            self.connection = None
            self._assess()
            connection.watches.clear()

    def _assess(self) -> None:
        before = (self.health, self._kind_health, self._absent_kinds)
        connection, kinds = self.connection, self._kind_health
        if connection is None:
            state = (
                (Reach.DOWN, one_line(self.unusable)) if self.unusable else (Reach.CONNECTING, "connecting")
            )
            self.health = self.health.then(*state)
            self._kind_health = {name: health.then(*state) for name, health in kinds.items()}
        else:
            self.health = self.health.then(*_state_of(connection, connection.copies))
            self._absent_kinds = {
                name for name, one in connection.jobs.items() if connection.watches.absent(one)
            }
            shared = (self.health.reach, self.health.message)
            self._kind_health = {
                name: kinds.get(name, self.health).then(
                    *(shared if shared[1] or name in self._absent_kinds else _state_of(connection, informer))
                )
                for name, informer in connection.jobs.items()
            }
        if self.health != before[0]:
            report = log.warning if self.health.reach is Reach.DOWN else log.info
            report(
                "worker health", cluster=self.name, reach=self.health.reach.name, message=self.health.message
            )
        if (self.health, self._kind_health, self._absent_kinds) != before:
            self._on_health(self)


def _state_of(connection: Connection, informer: Informer[Any]) -> tuple[Reach, str]:
    if error := connection.watches.error:
        return Reach.DOWN, one_line(f"unreachable: {error}")
    if informer.error:
        return Reach.DOWN, one_line(f"cannot read {informer.resource.plural}: {informer.error}")
    if connection.watches.absent(informer):
        return Reach.DOWN, f"{informer.resource.api_version} is not served; install Kueue v0.17 or later"
    # An offer made before its queues have loaded would be blind for no reason.
    loading = informer is connection.copies and not all(
        map(connection.watches.settled, connection.inventory.informers)
    )
    return (Reach.UP, "") if informer.current and not loading else (Reach.CONNECTING, "connecting")
