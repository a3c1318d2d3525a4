"""The server holds a person's credentials, so only that person's own page may talk to it."""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
HEADERS = {
    # With trusted types, the browser itself refuses to turn any string into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guard(key: str) -> Middleware:
    """Host stops DNS rebinding, Origin stops other sites, and the key stops this machine's other users."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        name, colon, port = host.rpartition(":")
        # Any port, because a tunnel may have changed it.
        if (name if colon and port.isdecimal() else host) not in LOOPBACK_NAMES:
            raise web.HTTPForbidden(text="The dashboard answers only to 127.0.0.1 and localhost.\n")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The dashboard answers only to its own page.\n")
        if not secrets.compare_digest(
            request.rel_url.raw_path[1:].partition("/")[0].encode(errors="replace"), key.encode()
        ):
            raise web.HTTPForbidden(text="Open the whole address that `multidispatch dashboard` printed.\n")
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
