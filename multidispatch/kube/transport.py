"""HTTP to one API server, which may be slow, broken or hostile: every wait and every size is bounded."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import aiohttp
import orjson
from yarl import URL

from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import NO_MESSAGE, ApiError, UnreachableError, error_for

Json = dict[str, Any]
Observer = Callable[[str, str, float], None]
"""Told each request's method, outcome (a status code or "error") and seconds."""

USER_AGENT = "multidispatch"
REQUEST_TIMEOUT = 30.0
KEEP_ALIVE = 15.0
"""Long enough for the health probe to keep one connection open, and too short for it to keep several."""
MAX_RESPONSE_BYTES = 64 << 20
MAX_ERROR_BYTES = 64 << 10
MAX_ERROR_CHARACTERS = 1000
MAX_RETRY_AFTER = 60.0
THROTTLED_TRIES = 3


class Transport:
    def __init__(self, endpoint: Endpoint, *, observer: Observer | None = None) -> None:
        self.endpoint = endpoint
        self.before_write: Callable[[], None] = lambda: None
        """Called last thing before a write is sent; it raises to stop the write."""
        self._observer = observer
        self._tls: tuple[object, ssl.SSLContext] | None = None
        self._quiet_until = 0.0
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            headers={"User-Agent": USER_AGENT, "Accept": "application/json"},
        )

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        content_type: str = "application/json",
        timeout: float = REQUEST_TIMEOUT,
    ) -> Json:
        headers = None if body is None else {"Content-Type": content_type}
        _, content = await self.exchange(
            method, path, query=query, body=body, headers=headers, timeout=timeout
        )
        return parse_object(content)

    async def exchange(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        timeout: float,
    ) -> tuple[Mapping[str, str], bytearray]:
        """The headers and body of a successful response."""
        started, outcome = time.monotonic(), "error"
        try:
            async with self.open(
                method, path, query=query, body=body, headers=headers, timeout=timeout
            ) as response:
                content = await _read(response, MAX_RESPONSE_BYTES)
            outcome = str(response.status)
        except ApiError as error:
            outcome = str(error.status)
            raise
        finally:
            if self._observer:
                self._observer(method, outcome, time.monotonic() - started)
        return response.headers, content

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, to be read within the timeout."""
        url = URL(self.endpoint.server.rstrip("/") + path, encoded=True).with_query(query)
        data = None if body is None else orjson.dumps(body)
        try:
            async with (
                asyncio.timeout(timeout),
                await self._send(method, url, data, headers or {}) as response,
            ):
                yield response
        except TimeoutError:
            raise UnreachableError("the server did not answer in time") from None
        except (aiohttp.ClientResponseError, aiohttp.InvalidURL) as error:
            # Their text quotes URLs, and a proxy's may hold a password.
            raise UnreachableError(f"the connection gave no valid HTTP: {type(error).__name__}") from None
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError):
            # Their text quotes what came so far, in which a proxy may have echoed our token.
            raise UnreachableError("the connection ended before the answer was complete") from None
        except aiohttp.ClientConnectorError as error:
            cause = error.os_error.strerror or error.os_error
            raise UnreachableError(f"cannot connect to {error.host}:{error.port}: {cause}") from error
        except (aiohttp.ClientError, OSError) as error:
            raise UnreachableError(str(error)[:MAX_ERROR_CHARACTERS] or type(error).__name__) from error

    async def _send(
        self, method: str, url: URL, data: bytes | None, headers: Mapping[str, str]
    ) -> aiohttp.ClientResponse:
        tries = 0
        while True:
            if (pause := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            identity = await self.endpoint.credentials.current()
            if identity.token:
                headers = {**headers, "Authorization": f"Bearer {identity.token}"}
            if self._session.closed:
                raise UnreachableError("the connection was closed")
            if method != "GET":
                self.before_write()
            response = await self._session.request(
                method,
                url,
                data=data,
                headers=headers,
                ssl=self._tls_context(identity),
                server_hostname=self.endpoint.tls_server_name,
                proxy=self.endpoint.proxy,
                allow_redirects=False,  # A redirect could carry our credentials to another host.
            )
            if response.status < HTTPStatus.MULTIPLE_CHOICES or response.status == HTTPStatus.NOT_MODIFIED:
                return response
            async with response:
                error = await _error_from(response, identity)
            if error.status == HTTPStatus.UNAUTHORIZED:
                self.endpoint.credentials.rejected()
            if paused := (seconds := response.headers.get("Retry-After", "")).isdecimal():
                self._quiet_until = time.monotonic() + min(float(seconds), MAX_RETRY_AFTER)
            tries += 1
            # Only a 429 promises that nothing was done, which makes a write safe to repeat.
            if error.status != HTTPStatus.TOO_MANY_REQUESTS or not paused or tries == THROTTLED_TRIES:
                raise error

    def _tls_context(self, identity: Identity) -> ssl.SSLContext:
        pair = (identity.certificate, identity.key)
        if self._tls is None or self._tls[0] != pair:
            self._tls = (pair, self.endpoint.tls_context(identity))
        return self._tls[1]


def parse_object(content: bytes | bytearray) -> Json:
    try:
        parsed = orjson.loads(content)
    except orjson.JSONDecodeError:
        parsed = None
    if not isinstance(parsed, dict):
        raise UnreachableError("the server sent something that is not a JSON object")
    return parsed


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytearray:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > limit:
            raise UnreachableError(f"the server sent a response of over {limit} bytes")
    return content


async def _error_from(response: aiohttp.ClientResponse, identity: Identity) -> ApiError:
    try:
        message = str(parse_object(await _read(response, MAX_ERROR_BYTES))["message"])
    except (UnreachableError, KeyError):
        redirect = response.status < HTTPStatus.BAD_REQUEST
        message = "the server sent a redirect, which is never followed" if redirect else NO_MESSAGE
    if identity.token:  # The message ends up in logs and statuses, and some proxies echo headers.
        message = message.replace(identity.token, "[token]")
    return error_for(response.status, message[:MAX_ERROR_CHARACTERS])
