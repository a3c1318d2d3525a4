"""The dashboard's routes. All are GET, and none passes a path of the page's choosing on to the manager."""

import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

import orjson
from aiohttp import web

from multidispatch.api.logs import LogOptions
from multidispatch.api.objects import one_line
from multidispatch.api.settings import Address
from multidispatch.kube.client import Client
from multidispatch.kube.errors import KubeError
from multidispatch.kube.tasks import running
from multidispatch.server.dashboard.feed import Entry, Feed
from multidispatch.server.dashboard.guard import add_headers, guard
from multidispatch.server.listen import listening
from multidispatch.server.logs.reader import LogError, read_log

LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).with_name("static")
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LOG_OPTIONS = LogOptions(follow=True, tail_lines=500)


class Pages:
    def __init__(self, manager: Client, feed: Feed) -> None:
        self._manager = manager
        self._feed = feed
        self._files = {path.name: path for path in STATIC.iterdir() if path.suffix in CONTENT_TYPES}

    async def file(self, request: web.Request) -> web.Response:
        if (path := self._files.get(request.match_info["name"] or "index.html")) is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=CONTENT_TYPES[path.suffix])

    async def events(self, request: web.Request) -> web.StreamResponse:
        response = await _event_stream(request)
        with suppress(ConnectionError):
            async with aclosing(self._feed.updates()) as updates:
                async for update in updates:
                    await _send(response, update)
        return response

    async def explanation(self, request: web.Request) -> web.Response:
        return web.json_response(self._feed.explain(self._entry(request)).as_json())

    async def log(self, request: web.Request) -> web.StreamResponse:
        job, response = self._entry(request).row, await _event_stream(request)

        async def say(note: str, *, last: bool = False) -> None:
            await _send(response, {"note": note, "last": last})

        with suppress(ConnectionError):
            try:
                async with aclosing(
                    read_log(self._manager, job.workload, job.namespace, LOG_OPTIONS, say)
                ) as log:
                    async for lines in log:
                        await _send(response, {"text": lines.decode(errors="replace")})
                await say("End of the log.", last=True)
            except (LogError, KubeError) as error:
                await say(one_line(error), last=True)
        return response

    def _entry(self, request: web.Request) -> Entry:
        if (entry := self._feed.jobs.get(request.match_info["uid"])) is None:
            raise web.HTTPNotFound(text="The job is gone.\n")
        return entry


async def _event_stream(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    return response


async def _send(response: web.StreamResponse, event: object) -> None:
    await response.write(b"data: " + orjson.dumps(event) + b"\n\n")


@asynccontextmanager
async def serving_dashboard(manager: Client, namespace: str, port: int = 0) -> AsyncIterator[str]:
    """Gives the page's address. An empty namespace means all of them."""
    feed, key = Feed(manager, namespace), secrets.token_urlsafe(16)
    pages, application = Pages(manager, feed), web.Application(middlewares=[guard(key)])
    application.on_response_prepare.append(add_headers)
    for path, handler in (
        ("events", pages.events),
        ("jobs/{uid}", pages.explanation),
        ("jobs/{uid}/log", pages.log),
        ("{name:[^/]*}", pages.file),
    ):
        application.router.add_get(f"/{key}/{path}", handler, allow_head=False)
    async with (
        listening(application, Address(LOOPBACK, port), "--port", streams=True, shutdown_timeout=0.1) as port,
        running(feed.run()),
    ):
        yield f"http://{LOOPBACK}:{port}/{key}/"
