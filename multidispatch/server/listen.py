"""Serving an application for the length of a block."""

import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web

from multidispatch.api.settings import Address

MAX_BODY_BYTES = 8 << 20
SHUTDOWN_TIMEOUT = 2.0


class ServerError(Exception):
    """A server cannot start. The message says how to fix that."""


@asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef],
    address: Address,
    setting: str,
    tls: ssl.SSLContext | None = None,
    *,
    streams: bool = False,
) -> AsyncIterator[None]:
    """`listening`, for routes that need no middleware."""
    application = web.Application(client_max_size=MAX_BODY_BYTES)
    application.add_routes(routes)
    async with listening(application, address, setting, tls, streams=streams):
        yield


@asynccontextmanager
async def listening(
    application: web.Application,
    address: Address,
    setting: str,
    tls: ssl.SSLContext | None = None,
    *,
    streams: bool = False,
    shutdown_timeout: float = SHUTDOWN_TIMEOUT,
) -> AsyncIterator[int]:
    """Gives the port. With `streams`, a handler is cancelled when its client goes away."""
    runner = web.AppRunner(
        application, access_log=None, shutdown_timeout=shutdown_timeout, handler_cancellation=streams
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host or None, address.port, ssl_context=tls).start()
        except OSError as error:
            raise ServerError(
                f"cannot listen on {address.host}:{address.port}: {error.strerror}. Choose another {setting}"
            ) from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
