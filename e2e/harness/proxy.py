"""A TLS proxy on loopback in front of one sandbox API server, which misbehaves on request."""

import asyncio
import ssl
from contextlib import suppress

import aiohttp
from aiohttp import web
from yarl import URL

from multidispatch.kube.endpoint import Endpoint, Identity, load_key_pair
from multidispatch.sandbox.ports import LOOPBACK, free_port

_FORWARDED = ("Authorization", "Accept", "Content-Type", "If-None-Match", "User-Agent")


def is_watch(request):
    return request.query.get("watch") == "true"


def hang_up(request):
    if request.transport:
        request.transport.abort()
    return web.Response()


class Proxy:
    """Set `fault` to `async (request, forward) -> response` to stand between client and server."""

    def __init__(self, cluster, prefix=""):
        self.fault = None
        self.requests = []
        self._cluster = cluster
        self._prefix = prefix
        self._port = free_port()
        self._open = {}
        self.server = f"https://{LOOPBACK}:{self._port}{prefix}"

    async def __aenter__(self):
        authority = self._cluster.authority
        upstream = Endpoint(self._cluster.server, ca=authority.certificate).tls_context(Identity())
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=upstream, limit=0), timeout=aiohttp.ClientTimeout()
        )
        tls, pair = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), authority.issue_serving(LOOPBACK)
        load_key_pair(tls, pair.certificate, pair.key)
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, self._port, ssl_context=tls).start()
        return self

    async def __aexit__(self, *_):
        self.cut()
        await self._runner.cleanup()
        await self._session.close()

    def inject(self, fault):
        """Also breaks the open connections, so that watches meet the fault too."""
        self.fault = fault
        for request in list(self._open.values()):
            hang_up(request)

    def cut(self):
        async def refuse(request, forward):
            return hang_up(request)

        self.inject(refuse)

    def freeze(self):
        async def never_answer(request, forward):
            await asyncio.Event().wait()

        self.inject(never_answer)

    def heal(self):
        self.inject(None)

    async def _handle(self, request):
        self.requests.append((request.method, request.path))
        self._open[id(request)] = request
        try:
            if self.fault:
                return await self.fault(request, lambda: self._forward(request))
            return await self._forward(request)
        except (aiohttp.ClientError, ConnectionError):
            return hang_up(request)
        finally:
            del self._open[id(request)]

    async def _forward(self, request):
        if not request.path.startswith(self._prefix):
            return web.Response(status=404)
        url = URL(self._cluster.server + request.raw_path.removeprefix(self._prefix), encoded=True)
        headers = {name: request.headers[name] for name in _FORWARDED if name in request.headers}
        body = await request.read()
        async with self._session.request(request.method, url, headers=headers, data=body or None) as answer:
            kept = {name: answer.headers[name] for name in ("Content-Type", "ETag") if name in answer.headers}
            if not is_watch(request):
                return web.Response(status=answer.status, headers=kept, body=await answer.read())
            stream = web.StreamResponse(status=answer.status, headers=kept)
            with suppress(ConnectionError):
                await stream.prepare(request)
                async for chunk in answer.content.iter_any():
                    await stream.write(chunk)
            return stream
