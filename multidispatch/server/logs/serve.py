"""Listening for the manager's API server, under whichever front-proxy CA it has at the time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog

from multidispatch.kube.errors import KubeError
from multidispatch.kube.tasks import running
from multidispatch.server.listen import ServerError, serving
from multidispatch.server.logs.access import FrontProxy
from multidispatch.server.logs.handler import LogsHandler
from multidispatch.server.logs.runs import Runs
from multidispatch.server.tls import ServingCertificate

log = structlog.get_logger()

FRONT_PROXY_POLL = 30.0


@asynccontextmanager
async def serving_logs(runs: Runs, certificate: ServingCertificate) -> AsyncIterator[None]:
    listener = AsyncExitStack()

    async def listen(proxy: FrontProxy) -> None:
        # A TLS context cannot forget a CA, and open connections were verified under the old one.
        await listener.aclose()
        context, routes = certificate.another_context(), LogsHandler(runs, proxy).routes()
        proxy.verify_clients(context)
        address = runs.settings.logs_address
        await listener.enter_async_context(serving(routes, address, "logsAddress", context, streams=True))

    async def follow(proxy: FrontProxy) -> None:
        while True:
            await asyncio.sleep(FRONT_PROXY_POLL)
            try:
                latest = await FrontProxy.read(runs.manager)
            except (KubeError, ServerError) as error:
                log.warning("keeping the old front-proxy settings", error=str(error))
                continue
            if latest != proxy:
                await listen(proxy := latest)

    async with listener:
        await listen(first := await FrontProxy.read(runs.manager))
        async with running(follow(first)):
            yield
