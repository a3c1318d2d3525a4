"""The webhook's certificate, which can be replaced while it is being served."""

import asyncio
import math
import ssl
from pathlib import Path
from weakref import WeakSet

import structlog

from multidispatch.kube.endpoint import Identity, load_key_pair
from multidispatch.kube.expiry import expires_at
from multidispatch.server.listen import ServerError

log = structlog.get_logger()

FOLDER_POLL = 10.0


class ServingCertificate:
    def __init__(self) -> None:
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.expires_at = math.inf
        self._pair: tuple[bytes, bytes] | None = None
        self._contexts = WeakSet([self.context])

    def another_context(self) -> ssl.SSLContext:
        """For a server with its own rules for clients. It gets each new certificate too."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if self._pair:
            load_key_pair(context, *self._pair)
        self._contexts.add(context)
        return context

    def use(self, certificate: bytes, key: bytes) -> None:
        if (certificate, key) != self._pair:
            # Tried on a spare first: a failed load would leave the real context without a key.
            load_key_pair(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), certificate, key)
            for context in self._contexts:
                load_key_pair(context, certificate, key)
            self._pair = (certificate, key)
            self.expires_at = expires_at(Identity(certificate=certificate)) or math.inf

    def load(self, folder: Path) -> None:
        try:
            self.use((folder / "tls.crt").read_bytes(), (folder / "tls.key").read_bytes())
        except OSError as error:
            raise ServerError(
                f"cannot load tls.crt and tls.key from {folder}: {error.strerror}. "
                "Put a PEM certificate and its key there, or correct webhookCertDir"
            ) from None

    async def follow(self, folder: Path) -> None:
        while True:
            await asyncio.sleep(FOLDER_POLL)
            try:
                self.load(folder)
            except ServerError as error:
                log.warning("keeping the old webhook certificate", error=str(error))
