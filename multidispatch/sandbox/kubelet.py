"""The simulated node's side of `kubectl logs`: a Node object, and the endpoint that it points to."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from multidispatch.api.objects import dig, seconds_of, timestamp
from multidispatch.api.resources import Json, Resource
from multidispatch.kube.certificates import Authority
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import load_key_pair
from multidispatch.sandbox.ports import LOOPBACK, free_port

NODES = Resource("v1", "Node", "nodes")
POLL_SECONDS = 0.2


class Log:
    """Made up from a container's status: a greeting, a line for each second, and its exit code."""

    def __init__(self, pod: Json, container: str) -> None:
        statuses = (*dig(pod, "status.initContainerStatuses", ()), *dig(pod, "status.containerStatuses", ()))
        status = next((one for one in statuses if one["name"] == container), None)
        if status is None:
            raise web.HTTPBadRequest(text=f"container {container} has not started")
        self.end = dig(status, "state.terminated")
        self.started = seconds_of((self.end or status["state"]["running"])["startedAt"])
        self._greeting = (
            f"This is the sandbox's simulated node {pod['spec']['nodeName']}.",
            f"No container runs here, so {status['image']} was never started.",
        )
        # A second counts once it is over, so that a late `finishedAt` never takes a line back.
        until = seconds_of(self.end["finishedAt"]) if self.end else time.time() - 1
        self.length = len(self._greeting) + max(0, int(until - self.started)) + bool(self.end)

    def first_since(self, moment: float) -> int:
        return 0 if moment <= self.started else len(self._greeting) + int(moment - self.started)

    def line(self, number: int, timestamps: bool) -> bytes:
        second = max(0, number + 1 - len(self._greeting))
        if not second:
            text = self._greeting[number]
        elif self.end and number == self.length - 1:
            second, text = second - 1, f"exited with code {self.end['exitCode']}"
        else:
            text = f"running for {second}s"
        return (f"{timestamp(self.started + second)} {text}\n" if timestamps else f"{text}\n").encode()


@asynccontextmanager
async def serving_logs(
    name: str, client: Client, authority: Authority, find_pod: Callable[[str, str], Json | None]
) -> AsyncIterator[None]:
    async def container_logs(request: web.Request) -> web.StreamResponse:
        where, query = request.match_info, request.query
        if (pod := find_pod(where["pod"], where["namespace"])) is None:
            raise web.HTTPNotFound(text=f"pod {where['pod']} is not on this node")
        log, uid = Log(pod, where["container"]), pod["metadata"]["uid"]
        sent = max(
            log.length - int(query.get("tailLines", log.length)),
            log.first_since(time.time() - float(query.get("sinceSeconds", "inf"))),
        )
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            for number in range(sent, log.length):
                await response.write(log.line(number, query.get("timestamps") == "true"))
            if log.end or query.get("follow") != "true":
                return response
            sent = max(sent, log.length)
            await asyncio.sleep(POLL_SECONDS)
            if not (pod := find_pod(where["pod"], where["namespace"])) or pod["metadata"]["uid"] != uid:
                return response
            log = Log(pod, where["container"])
            sent = min(sent, log.length - 1) if log.end else sent

    application, port = web.Application(), free_port()
    application.router.add_get("/containerLogs/{namespace}/{pod}/{container}", container_logs)
    runner = web.AppRunner(application, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, port, ssl_context=_tls(authority)).start()
        status = {
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        await client.create(NODES, NODES.new(name, status=status))
        yield
    finally:
        await runner.cleanup()


def _tls(authority: Authority) -> ssl.SSLContext:
    context, pair = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), authority.issue_serving(LOOPBACK)
    load_key_pair(context, pair.certificate, pair.key)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=authority.certificate.decode())
    return context
