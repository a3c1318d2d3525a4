"""The Kubernetes verbs, on plain dictionaries so that fields we do not know survive."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AsyncExitStack
from functools import lru_cache
from typing import Protocol, Self
from urllib.parse import quote

from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import KubeError, NotFoundError, UnreachableError
from multidispatch.kube.transport import REQUEST_TIMEOUT, USER_AGENT, Json, Observer, Transport, parse_object

PAGE_SIZE = 500
MAX_EVENT_BYTES = 8 << 20
WATCH_GRACE = 10.0
STREAM_CHUNK_BYTES = 8 << 10


class Resource(Protocol):
    @property
    def api_version(self) -> str: ...
    @property
    def plural(self) -> str: ...


def api_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def path_of(resource: Resource, namespace: str = "", name: str = "", subresource: str = "") -> str:
    scope = ("namespaces", namespace) if namespace else ()
    parts = (*scope, resource.plural, name, subresource)
    return "/".join([api_path(resource.api_version), *(quote(part, safe="") for part in parts if part)])


def selector_for(labels: Mapping[str, str]) -> str:
    """Refuses text that would change the selector's meaning."""
    if not all(re.fullmatch(r"[-\w./]*", text) for pair in labels.items() for text in pair):
        raise KubeError("a label holds characters that Kubernetes does not allow")
    return ",".join(f"{key}={value}" for key, value in labels.items())


class Client:
    """A client of one cluster. An empty namespace means cluster scope, or all namespaces."""

    def __init__(self, endpoint: Endpoint, *, observer: Observer | None = None) -> None:
        self.transport = Transport(endpoint, observer=observer)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.transport.close()

    async def get(self, resource: Resource, name: str, namespace: str = "") -> Json:
        return await self.transport.request("GET", path_of(resource, namespace, name))

    async def find(self, resource: Resource, name: str, namespace: str = "") -> Json | None:
        try:
            return await self.get(resource, name, namespace)
        except NotFoundError:
            return None

    async def pages(
        self,
        resource: Resource,
        namespace: str = "",
        *,
        selector: str = "",
        fields: str = "",
        size: int = PAGE_SIZE,
    ) -> AsyncIterator[Json]:
        query = {"limit": str(size), "labelSelector": selector, "fieldSelector": fields}
        while True:
            page = await self._page(path_of(resource, namespace), query)
            if not isinstance(page.get("items"), list) or not isinstance(page.get("metadata"), dict):
                raise UnreachableError(f"the server sent something that is not a list of {resource.plural}")
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            if query.get("continue") == str(token):
                raise UnreachableError(f"the server keeps sending the same page of {resource.plural}")
            query["continue"] = str(token)

    async def _page(self, path: str, query: Mapping[str, str]) -> Json:
        _, content = await self.transport.exchange("GET", path, query=query, timeout=REQUEST_TIMEOUT)
        # When a whole fleet lists at once, probes and webhooks get a turn between any two pages.
        async with _page_lock(asyncio.get_running_loop()):
            await asyncio.sleep(0)
            return parse_object(content)

    async def list_all(
        self, resource: Resource, namespace: str = "", *, selector: str = "", fields: str = ""
    ) -> list[Json]:
        pages = self.pages(resource, namespace, selector=selector, fields=fields)
        return [item async for page in pages for item in page["items"]]

    async def watch(
        self, resource: Resource, namespace: str = "", *, selector: str = "", version: str, seconds: int
    ) -> AsyncGenerator[Json, None]:
        """Events after `version`. The server ends the watch; if it stays silent instead, we do."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": version,
            "timeoutSeconds": str(seconds),
        } | ({"labelSelector": selector} if selector else {})
        path = path_of(resource, namespace)
        async with self.transport.open("GET", path, query=query, timeout=seconds + WATCH_GRACE) as response:
            unfinished = bytearray()
            async for chunk in response.content.iter_any():
                unfinished += chunk
                if b"\n" in chunk:
                    *lines, unfinished = unfinished.split(b"\n")
                    for line in filter(None, lines):
                        yield parse_object(line)
                if len(unfinished) > MAX_EVENT_BYTES:
                    raise UnreachableError(f"the server sent a watch event of over {MAX_EVENT_BYTES} bytes")

    async def stream(
        self, path: str, query: Mapping[str, str], *, patience: float | None
    ) -> AsyncGenerator[bytes, None]:
        """A body of any length, read as it is consumed. `patience` bounds each wait for the server."""
        opening = self.transport.open("GET", path, query=query, headers={"Accept": "*/*"}, timeout=None)
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(patience):
                    response = await stack.enter_async_context(opening)
            except TimeoutError:
                raise UnreachableError("the server did not answer in time") from None
            while True:
                async with asyncio.timeout(patience):
                    chunk = await response.content.read(STREAM_CHUNK_BYTES)
                if not chunk:
                    return
                yield chunk

    async def create(self, resource: Resource, body: Json) -> Json:
        path = path_of(resource, body.get("metadata", {}).get("namespace", ""))
        return await self.transport.request("POST", path, body=body)

    async def replace(self, resource: Resource, body: Json, *, subresource: str = "") -> Json:
        return await self.transport.request("PUT", _path_to(resource, body, subresource), body=body)

    async def patch(
        self, resource: Resource, name: str, namespace: str, patch: Json, *, subresource: str = ""
    ) -> Json:
        """A JSON merge patch. Put `metadata.resourceVersion` in it to guard against other writers."""
        path = path_of(resource, namespace, name, subresource)
        return await self.transport.request(
            "PATCH", path, body=patch, content_type="application/merge-patch+json"
        )

    async def apply(
        self, resource: Resource, body: Json, *, manager: str = USER_AGENT, subresource: str = ""
    ) -> Json:
        """A forced server-side apply."""
        return await self.transport.request(
            "PATCH",
            _path_to(resource, body, subresource),
            query={"fieldManager": manager, "force": "true"},
            body=body,
            content_type="application/apply-patch+yaml",
        )

    async def delete(
        self,
        resource: Resource,
        name: str,
        namespace: str = "",
        *,
        uid: str = "",
        version: str = "",
        propagation: str = "Background",
    ) -> Json | None:
        """Returns the object if finalizers or a grace period keep it for now, else None."""
        preconditions = {key: value for key, value in (("uid", uid), ("resourceVersion", version)) if value}
        options = {"propagationPolicy": propagation, "preconditions": preconditions}
        try:
            answer = await self.transport.request("DELETE", path_of(resource, namespace, name), body=options)
        except NotFoundError:
            return None
        metadata = answer.get("metadata", {})
        return answer if metadata.get("finalizers") or metadata.get("deletionGracePeriodSeconds") else None


@lru_cache(maxsize=1)
def _page_lock(_: asyncio.AbstractEventLoop) -> asyncio.Lock:
    return asyncio.Lock()


def _path_to(resource: Resource, body: Json, subresource: str) -> str:
    return path_of(resource, body["metadata"].get("namespace", ""), body["metadata"]["name"], subresource)
