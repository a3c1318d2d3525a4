"""Short-lived credentials from an exec plugin, as client.authentication.k8s.io defines them."""

import asyncio
import base64
import math
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.kubeconfig import is_token
from multidispatch.kube.transport import Json

PLUGIN_TIMEOUT = 30.0
MAX_OUTPUT_BYTES = 1 << 20
SHORTEST_PAUSE = 1.0
RENEW_AT_SHARE = 0.8


@dataclass
class ExecCredentials:
    command: tuple[str, ...]
    env: dict[str, str] = field(repr=False)
    api_version: str
    cluster: Json = field(repr=False)
    """What the plugin is told about the cluster."""

    def __post_init__(self) -> None:
        self._identity: Identity | None = None
        self._failure = ""
        self._ran_at = self._renew_at = self._expires_at = 0.0
        self._renewal: asyncio.Task[None] | None = None

    async def current(self) -> Identity:
        now = time.time()
        if now >= max(self._renew_at, self._ran_at + SHORTEST_PAUSE) and self._renewal is None:
            # A task of its own, so that a plugin slower than one request's timeout still gets to finish.
            self._renewal = asyncio.create_task(self._renew())
        if self._renewal and now >= self._expires_at:
            await asyncio.shield(self._renewal)
        if self._identity is None or (self._failure and time.time() >= self._expires_at):
            raise CredentialError(f"credential plugin {self.command[0]} {self._failure}")
        return self._identity

    def rejected(self) -> None:
        self._renew_at = self._expires_at = 0.0

    async def _renew(self) -> None:
        try:
            self._identity, self._expires_at = _parse(await self._run())
            self._renew_at = time.time() + (self._expires_at - time.time()) * RENEW_AT_SHARE
            self._failure = ""
        except CredentialError as error:
            self._failure = str(error)
        finally:
            self._ran_at, self._renewal = time.time(), None

    async def _run(self) -> bytes:
        request = {
            "apiVersion": self.api_version,
            "kind": "ExecCredential",
            "spec": {"interactive": False, "cluster": self.cluster},
        }
        try:
            process = await asyncio.create_subprocess_exec(
                *self.command,
                env=os.environ | self.env | {"KUBERNETES_EXEC_INFO": orjson.dumps(request).decode()},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # It may hold credentials.
                start_new_session=True,
            )
        except OSError as error:
            raise CredentialError(f"cannot be started: {error.strerror}") from None
        except (TypeError, ValueError):
            raise CredentialError("cannot be started: its `args` and `env` must be plain text") from None
        try:
            async with asyncio.timeout(PLUGIN_TIMEOUT):
                output = b""
                while process.stdout and (chunk := await process.stdout.read(MAX_OUTPUT_BYTES)):
                    if len(output := output + chunk) > MAX_OUTPUT_BYTES:
                        raise CredentialError("printed more than 1 MiB")
                if status := await process.wait():
                    raise CredentialError(f"exited with status {status}; run it by hand to see why")
                return output
        except TimeoutError:
            raise CredentialError(f"did not finish within {PLUGIN_TIMEOUT:g}s") from None
        finally:
            # A child of the plugin may outlive it and hold the pipe, which closes only once read to its end.
            if process.returncode is None or (process.stdout and not process.stdout.at_eof()):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.communicate(), SHORTEST_PAUSE)


def describe_cluster(endpoint: Endpoint, config: object = None) -> Json:
    ca = base64.b64encode(endpoint.ca).decode() if endpoint.ca else None
    cluster = {"server": endpoint.server, "certificate-authority-data": ca, "config": config}
    return {key: value for key, value in cluster.items() if value}


def _parse(output: bytes) -> tuple[Identity, float]:
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        status = orjson.loads(output)["status"]
        identity = Identity(
            status.get("token", "").strip() or None,
            status.get("clientCertificateData", "").encode() or None,
            status.get("clientKeyData", "").encode() or None,
        )
        expiry = status.get("expirationTimestamp")
        if is_token(identity.token) if identity.token else identity.certificate:
            return identity, datetime.fromisoformat(expiry).timestamp() if expiry else math.inf
    raise CredentialError("did not print an ExecCredential with a token or a client certificate")
