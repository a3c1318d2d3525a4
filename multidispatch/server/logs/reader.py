"""The caller's end of the API, for the command line and the dashboard."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from http import HTTPStatus

from multidispatch.api.logs import API_SERVICE, GROUP, RUNS, SUBRESOURCE, LogOptions
from multidispatch.api.objects import one_line
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.errors import NO_MESSAGE, ApiError, UnreachableError
from multidispatch.server.logs.errors import NOT_YET
from multidispatch.server.logs.lines import whole_lines

RETRY_SECONDS = 2.0
SILENT_SERVER = 120.0


class LogError(Exception):
    """The message says why there is no log, or not all of it, and what to do."""


async def read_log(
    manager: Client,
    workload: str,
    namespace: str,
    options: LogOptions,
    on_wait: Callable[[str], Awaitable[None]],
) -> AsyncGenerator[bytes, None]:
    """Whole lines. A follow waits for a job that has not reached a worker, and says so once."""
    path, waiting, begun = path_of(RUNS, namespace, workload, SUBRESOURCE), False, False
    patience = None if options.follow else SILENT_SERVER
    while True:
        try:
            async with aclosing(manager.stream(path, options.query(), patience=patience)) as chunks:
                async for lines in whole_lines(chunks):
                    begun = True
                    yield b"\n".join([*lines, b""])
            return
        except UnreachableError as error:
            if not begun:
                raise
            raise LogError(f"the log is incomplete: {error}. Ask for it again") from None
        except ApiError as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                raise
            if not (options.follow and error.status == NOT_YET):
                raise LogError(_describe(error)) from None
        if not waiting:
            await on_wait("Waiting for the job to start on a worker.")
        waiting = True
        await asyncio.sleep(RETRY_SECONDS)


def _describe(error: ApiError) -> str:
    """Our own refusals explain themselves. The API server's do not."""
    no_route = error.status == HTTPStatus.NOT_FOUND and error.message.startswith((NO_MESSAGE, "the server"))
    no_role = error.status == HTTPStatus.FORBIDDEN and GROUP in error.message
    if no_route or no_role:
        return "the manager has no logs API. An admin can add the `logs` component; see docs/logs.md"
    if error.status == HTTPStatus.SERVICE_UNAVAILABLE:
        return f"the logs API is down. An admin can see why with `kubectl describe apiservice {API_SERVICE}`"
    return one_line(error.message)
