"""A scripted API server on loopback, and other helpers for tests that need no cluster."""

import asyncio
import base64
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache

from aiohttp import web

from multidispatch.api.resources import Resource
from multidispatch.kube.certificates import Authority
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint, Identity

TOKEN = "s3cret-token"
JOBS = Resource("batch/v1", "Job", "jobs")
Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.002)


async def hang(*_: object) -> None:
    await asyncio.Event().wait()


@cache
def authority(name: str = "ca") -> Authority:
    return Authority.create(name)


def b64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def status(code: int, message: str = "no", headers: dict | None = None) -> web.Response:
    return web.json_response({"kind": "Status", "message": message}, status=code, headers=headers)


@asynccontextmanager
async def server(handler: Handler, tls: ssl.SSLContext | None = None) -> AsyncIterator[str]:
    runner = web.ServerRunner(web.Server(handler, handler_cancellation=True), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def client_of(handler: Handler, prefix: str = "", credentials=None) -> AsyncIterator[Client]:
    ca = authority().certificate  # Without one, each client would load the system's, which is slow.
    async with (
        server(handler) as url,
        Client(Endpoint(url + prefix, credentials or Identity(TOKEN), ca)) as client,
    ):
        yield client


class Script:
    """Gives these answers in turn, then empty objects. A dictionary is sent as JSON."""

    def __init__(self, *answers: dict | web.Response) -> None:
        self.answers = list(answers)
        self.requests: list[web.BaseRequest] = []
        self.bodies: list[dict] = []

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        if request.can_read_body:
            self.bodies.append(await request.json())
        self.requests.append(request)
        answer = self.answers.pop(0) if self.answers else {}
        return web.json_response(answer) if isinstance(answer, dict) else answer


def kubeconfig(cluster: dict | None = None, user: dict | None = None) -> dict:
    """Two contexts, of which the second is current. `cluster` adds to its cluster; `user` is its user."""
    current = {"server": "https://east.example", "certificate-authority-data": b64(authority().certificate)}
    return {
        "current-context": "east",
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in ("west", "east")],
        "clusters": [
            {"name": "west", "cluster": {"server": "https://west.example"}},
            {"name": "east", "cluster": current | (cluster or {})},
        ],
        "users": [
            {"name": "west", "user": {"token": "west-token"}},
            {"name": "east", "user": {"token": TOKEN} if user is None else user},
        ],
    }
