"""Registering the logs API of a controller that runs on loopback instead of in a Pod."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from multidispatch.api import logs
from multidispatch.api.objects import true_conditions
from multidispatch.api.resources import Resource
from multidispatch.kube.errors import KubeError
from multidispatch.sandbox.control_plane import ControlPlane
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.files import base64_text
from multidispatch.sandbox.kueue import NAMESPACE
from multidispatch.sandbox.ports import LOOPBACK

SERVICES = Resource("v1", "Service", "services")
SERVICE = "multidispatch-logs"
HOST = f"{SERVICE}.{NAMESPACE}.svc"
"""The name that the API server expects in the controller's certificate."""
POLL_SECONDS = 1.0


@asynccontextmanager
async def registered(manager: ControlPlane, port: int) -> AsyncIterator[None]:
    """The controller must be listening."""

    async def is_available() -> bool:
        return "Available" in true_conditions(await manager.client.get(logs.API_SERVICES, logs.API_SERVICE))

    service = SERVICES.new(SERVICE, NAMESPACE, spec={"type": "ExternalName", "externalName": LOOPBACK})
    registration = logs.api_service(SERVICE, NAMESPACE, port)
    registration["spec"]["caBundle"] = base64_text(manager.authority.certificate)
    await manager.client.apply(SERVICES, service)
    try:
        await manager.client.apply(logs.API_SERVICES, registration)
        await manager.processes["kube-apiserver"].wait_until("reach the logs API", is_available)
        yield
    finally:
        with suppress(KubeError):  # An error here would take the place of a cancellation.
            await manager.client.delete(logs.API_SERVICES, logs.API_SERVICE)


async def keep_registered(manager: ControlPlane, port: int) -> None:
    """Only while a controller listens: an APIService with nothing behind it blocks namespace deletion."""

    async def wait_for(listening: bool) -> None:
        while await _is_listening(port) != listening:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    while True:
        await wait_for(listening=True)
        with suppress(KubeError, SandboxError):
            async with registered(manager, port):
                await wait_for(listening=False)
        await asyncio.sleep(POLL_SECONDS)


async def _is_listening(port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection(LOOPBACK, port)
    except OSError:
        return False
    writer.close()
    return True
