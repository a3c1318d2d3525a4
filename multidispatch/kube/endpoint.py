"""Where an API server is, and how we prove who we are to it."""

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from multidispatch.kube.errors import CredentialError

LARGEST_TLS_RECORD = 16 << 10


@dataclass(frozen=True)
class Identity:
    token: str | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)

    async def current(self) -> "Identity":
        return self

    def rejected(self) -> None:
        """A fixed identity has nothing to renew."""


class Credentials(Protocol):
    """A source of identities: a fixed one, or one that is renewed."""

    async def current(self) -> Identity: ...

    def rejected(self) -> None:
        """The server answered 401 to the current identity."""


@dataclass(frozen=True)
class Endpoint:
    server: str
    credentials: Credentials = field(default_factory=Identity)
    ca: bytes | None = field(default=None, repr=False)
    tls_server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    verify: bool = True

    def tls_context(self, identity: Identity) -> ssl.SSLContext:
        # Not create_default_context(): from Python 3.13 it refuses certificates that kubectl accepts.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.sslobject_class = _RecordReader
        try:
            if not self.verify:
                context.check_hostname = False
                context.verify_mode = ssl.CERT_NONE
            elif self.ca:
                context.load_verify_locations(cadata=self.ca.decode("ascii", "ignore"))
            else:
                context.load_default_certs()
        except (ssl.SSLError, ValueError):
            raise CredentialError("the certificate authority is not a PEM certificate") from None
        if identity.certificate or identity.key:
            try:
                load_key_pair(context, identity.certificate or b"", identity.key or b"")
            except ssl.SSLError:
                raise CredentialError(
                    "the client certificate and key are not a matching, unencrypted PEM pair"
                ) from None
        return context


class _RecordReader(ssl.SSLObject):
    """A read yields one record at most, yet the event loop asks for 256 KiB: an mmap for every event."""

    def read(self, len: int = 1024, buffer: Any = None) -> bytes:
        return super().read(min(len, LARGEST_TLS_RECORD), buffer)


def load_key_pair(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    with _as_path(certificate + b"\n" + key) as path:
        # Without a password, OpenSSL would prompt on the terminal for an encrypted key.
        context.load_cert_chain(path, password="")


@contextmanager
def _as_path(secret: bytes) -> Iterator[str]:
    """`ssl` reads keys only from paths. Where the system allows it, keep them off the disk."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("key"), "wb", buffering=0) as memory:
            memory.write(secret)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(secret)
            yield file.name
