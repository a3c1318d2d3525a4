"""Events through events.k8s.io. They are a courtesy: sending one never delays or fails a reconcile."""

import asyncio
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import structlog

from multidispatch.kube.client import Client
from multidispatch.kube.errors import KubeError
from multidispatch.kube.transport import Json

log = structlog.get_logger()

MAX_NOTE_BYTES = 1024
MAX_WAITING = 1000
REPEAT_AFTER = 600.0


class _Events(NamedTuple):
    api_version: str = "events.k8s.io/v1"
    plural: str = "events"


class Subject(NamedTuple):
    api_version: str
    kind: str
    name: str
    uid: str
    namespace: str = ""


class Recorder:
    def __init__(self, client: Client, controller: str) -> None:
        self._client = client
        self._controller = controller
        self._waiting: asyncio.Queue[Json] = asyncio.Queue(MAX_WAITING)
        self._sent: dict[tuple[Subject, str], float] = {}

    def warn(self, subject: Subject, reason: str, note: str) -> None:
        """Logs a warning and records it on the subject, unless the same one went out lately."""
        now = time.monotonic()
        if now - self._sent.get((subject, note), -REPEAT_AFTER) < REPEAT_AFTER:
            return
        self._sent.pop((subject, note), None)
        self._sent[subject, note] = now
        if len(self._sent) > MAX_WAITING:
            del self._sent[next(iter(self._sent))]
        log.warning(reason, kind=subject.kind, namespace=subject.namespace, name=subject.name, message=note)
        with suppress(asyncio.QueueFull):
            self._waiting.put_nowait(self._event(subject, reason, note))

    async def run(self) -> None:
        while True:
            event = await self._waiting.get()
            try:
                await self._client.create(_Events(), event)
            except KubeError as error:
                log.info("event not recorded", reason=event["reason"], error=str(error))

    def _event(self, subject: Subject, reason: str, note: str) -> Json:
        return {
            "metadata": {
                "name": f"{subject.name[:200].rstrip('.-')}.{time.time_ns():x}",
                "namespace": subject.namespace or "default",
            },
            "eventTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            "type": "Warning",
            "action": "Dispatch",
            "reason": reason,
            "note": note.encode()[:MAX_NOTE_BYTES].decode(errors="ignore"),
            "reportingController": self._controller,
            "reportingInstance": socket.gethostname()[:128],
            "regarding": {
                "apiVersion": subject.api_version,
                "kind": subject.kind,
                "name": subject.name,
                "namespace": subject.namespace,
                "uid": subject.uid,
            },
        }
