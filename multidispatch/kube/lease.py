"""Leader election on a Lease."""

import asyncio
import math
import random
import secrets
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

import structlog

from multidispatch.kube.client import Client
from multidispatch.kube.errors import ConflictError, KubeError
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import running, wait_for_event
from multidispatch.kube.transport import Json

log = structlog.get_logger()

ACTING_SHARE = 2 / 3
"""A leader acts for this share of the Lease after each renewal. The rest lets its last writes land."""
RELEASE_TIMEOUT = 2.0


class _Leases(NamedTuple):
    api_version: str = "coordination.k8s.io/v1"
    plural: str = "leases"


class LeadershipLostError(KubeError):
    def __init__(self) -> None:
        super().__init__("this replica could not renew its Lease, so it is no longer the leader")


class Election:
    """Time is measured on our own monotonic clock, so the replicas' clocks need not agree."""

    def __init__(self, client: Client, name: str, namespace: str, duration: float) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._client = client
        self._name = name
        self._namespace = namespace
        self._duration = duration
        self._lease: Json = {}
        self._acting_until = 0.0

    def ensure_leading(self) -> None:
        """For the moment before a write: a process that was frozen must not act when it wakes."""
        if time.monotonic() >= self._acting_until:
            raise LeadershipLostError

    @asynccontextmanager
    async def leading(self) -> AsyncIterator[None]:
        """Waits to become the leader. If that is lost, the block ends with LeadershipLostError."""
        await self._acquire()
        log.info("leading", identity=self.identity)
        try:
            async with running(self._keep_renewing()):
                yield
        finally:
            await self._release()

    async def _acquire(self) -> None:
        # The watch only hurries us along when the holder hands over.
        leases = Informer(self._client, _Leases(), self._if_released, namespace=self._namespace)
        released = asyncio.Event()
        leases.on_change.append(lambda _: released.set())
        last_seen, unchanged_since = None, time.monotonic()
        async with running(leases.run()):
            while True:
                try:
                    self._lease = await self._client.find(_Leases(), self._name, self._namespace) or {}
                    spec = self._lease.get("spec", {})
                    if spec != last_seen:
                        # A Lease that vanished may have been deleted under a leader that still acts.
                        held = spec.get("holderIdentity") if spec else last_seen
                        last_seen, unchanged_since = spec, time.monotonic()
                    expired = time.monotonic() - unchanged_since > spec.get(
                        "leaseDurationSeconds", self._duration
                    )
                    if held in (None, "", self.identity) or expired:
                        await self._claim(transitions=spec.get("leaseTransitions", -1) + 1)
                        return
                except KubeError as error:
                    log.warning("cannot take the Lease", lease=self._name, error=str(error))
                await wait_for_event(released, self._duration / 7 * random.uniform(0.8, 1.2))

    def _if_released(self, lease: Json) -> bool | None:
        ours = lease["metadata"]["name"] == self._name
        return True if ours and not lease["spec"].get("holderIdentity") else None

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(min(self._duration / 7, self._acting_until - time.monotonic()))
            self.ensure_leading()
            try:
                async with asyncio.timeout(min(self._duration / 3, self._acting_until - time.monotonic())):
                    await self._renew()
            except LeadershipLostError:
                self._acting_until = 0.0
                raise
            except (KubeError, TimeoutError) as error:
                log.warning("cannot renew the Lease", lease=self._name, error=str(error))

    async def _renew(self) -> None:
        try:
            await self._claim()
        except ConflictError:
            await self._reload()
            await self._claim()

    async def _reload(self) -> None:
        """After a conflict: either a renewal of ours landed without a reply, or someone took over."""
        self._lease = await self._client.get(_Leases(), self._name, self._namespace)
        if self._lease["spec"].get("holderIdentity") != self.identity:
            raise LeadershipLostError

    async def _claim(self, transitions: int | None = None) -> None:
        sent, now = time.monotonic(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = self._lease.get("spec", {}) | {
            "holderIdentity": self.identity,
            "leaseDurationSeconds": math.ceil(self._duration),
            "renewTime": now,
        }
        if transitions is not None:
            spec |= {"acquireTime": now, "leaseTransitions": transitions}
        if self._lease:
            self._lease = await self._client.replace(_Leases(), self._lease | {"spec": spec})
        else:
            metadata = {"name": self._name, "namespace": self._namespace}
            self._lease = await self._client.create(_Leases(), {"metadata": metadata, "spec": spec})
        self._acting_until = sent + self._duration * ACTING_SHARE

    async def _release(self) -> None:
        acting, self._acting_until = time.monotonic() < self._acting_until, 0.0
        if acting:
            with suppress(KubeError, TimeoutError):
                async with asyncio.timeout(RELEASE_TIMEOUT):
                    while True:
                        await self._reload()
                        self._lease["spec"]["holderIdentity"] = ""
                        with suppress(ConflictError):  # A renewal that we cancelled may land only now.
                            await self._client.replace(_Leases(), self._lease)
                            return
