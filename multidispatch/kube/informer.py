"""A cache of one kind of object on one cluster, kept current by list and watch."""

import asyncio
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import structlog

from multidispatch.kube.backoff import backoff
from multidispatch.kube.client import Client, Resource
from multidispatch.kube.errors import ApiError, ExpiredError, KubeError, UnreachableError, error_for
from multidispatch.kube.transport import Json

log = structlog.get_logger()

View = TypeVar("View")
WATCH_SECONDS = (120, 240)
SHORTEST_HEALTHY_WATCH = 1.0
LONG_ENOUGH_TO_FORGIVE = 60.0
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class Change(NamedTuple, Generic[View]):
    old: View | None
    new: View | None
    listed: bool = False
    """Found by comparing a list with the cache. The event itself was not seen."""

    @property
    def latest(self) -> View:
        latest = self.old if self.new is None else self.new
        assert latest is not None
        return latest


@dataclass(slots=True)
class _Entry(Generic[View]):
    uid: str
    version: int
    view: View | None
    """None for an object that the view function skips, or that we deleted ahead of the watch."""
    deleted: bool = False


class Informer(Generic[View]):
    """Keeps `view(object)` for every object. The cache never goes back behind our own writes."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        view: Callable[[Json], View | None],
        *,
        namespace: str = "",
        selector: str = "",
    ) -> None:
        self.client = client
        self.resource = resource
        self.synced = asyncio.Event()
        self.error: KubeError | None = None
        """Why the cache is not being kept current, if it is not."""
        self.on_change: list[Callable[[Change[View]], None]] = []
        self.on_health: list[Callable[[], None]] = []
        self._view = view
        self._namespace = namespace
        self._selector = selector
        self._entries: dict[tuple[str, str], _Entry[View]] = {}
        self._version = 0
        self._must_list = True

    @property
    def current(self) -> bool:
        return self.synced.is_set() and self.error is None

    def get(self, name: str, namespace: str = "") -> View | None:
        entry = self._entries.get((namespace, name))
        return entry.view if entry else None

    def __iter__(self) -> Iterator[View]:
        return iter([entry.view for entry in self._entries.values() if entry.view is not None])

    async def create(self, body: Json) -> None:
        self.remember(await self.client.create(self.resource, body))

    async def patch(
        self, name: str, namespace: str, patch: Json, *, version: str, subresource: str = ""
    ) -> None:
        """A merge patch that fails with a conflict unless the object is still at this version."""
        guarded = patch | {"metadata": patch.get("metadata", {}) | {"resourceVersion": version}}
        self.remember(
            await self.client.patch(self.resource, name, namespace, guarded, subresource=subresource)
        )

    async def delete(
        self, name: str, namespace: str, *, uid: str, version: str = "", propagation: str = "Background"
    ) -> None:
        if lingering := await self.client.delete(
            self.resource, name, namespace, uid=uid, version=version, propagation=propagation
        ):
            self.remember(lingering)
        else:
            self._forget(name, namespace, uid)

    async def refresh(self, name: str, namespace: str = "") -> Json | None:
        """Reads an object from the server, for when its absence from the cache is not proof enough."""
        if raw := await self.client.find(self.resource, name, namespace):
            self.remember(raw)
        return raw

    def remember(self, raw: Json) -> None:
        """Takes in the answer to a write or a fresh read, unless the watch is already past it."""
        with _distrusting(self.resource):
            if int(raw["metadata"]["resourceVersion"]) > self._version:
                self._store(raw)

    def _forget(self, name: str, namespace: str, uid: str) -> None:
        """Hides an object that is known to be gone, until the watch catches up."""
        entry = self._entries.get((namespace, name))
        if entry and entry.uid == uid:
            self._entries[namespace, name] = _Entry(uid, entry.version, None, deleted=True)
            self._notify(Change(entry.view, None))

    def clear(self) -> None:
        self.synced.clear()
        self.error, self._must_list = None, True
        for key in list(self._entries):
            self._notify(Change(self._entries.pop(key).view, None, listed=True))
        self._version = 0

    def interrupted(self, error: KubeError) -> None:
        """Notes that `run` was cancelled because the cluster failed. Running again resumes the watch."""
        self._set_error(error)

    async def run(self) -> None:
        failures = 0
        while True:
            started = time.monotonic()
            try:
                with _distrusting(self.resource):
                    if self._must_list or ((failures or self.error) and await self._went_back_in_time()):
                        await self._list()
            except KubeError as error:
                self._set_error(error)
            else:
                self._set_error(None)
                if await self._watch_until_it_ends() and time.monotonic() - started > SHORTEST_HEALTHY_WATCH:
                    failures = 0
                    continue
            failures = 1 if time.monotonic() - started > LONG_ENOUGH_TO_FORGIVE else failures + 1
            # Where watches never last, listing again is the only way left to learn anything.
            self._must_list = self._must_list or (failures > 2 and self.error is None)
            refused = isinstance(self.error, ApiError) and self.error.is_refusal
            await asyncio.sleep(backoff(failures, first=0.1, limit=120 if refused else 10))

    async def _watch_until_it_ends(self) -> bool:
        try:
            with _distrusting(self.resource):
                await self._watch()
        except ExpiredError:
            self._must_list = True
        except KubeError as error:
            log.info("watch failed", resource=self.resource.plural, error=str(error))
            return False
        return True

    async def _went_back_in_time(self) -> bool:
        """After a restore from backup, a watch from our version would wait in silence."""
        page = await anext(self.client.pages(self.resource, self._namespace, size=1))
        return int(page["metadata"]["resourceVersion"]) < self._version

    async def _list(self) -> None:
        before = dict(self._entries)
        listed: dict[tuple[str, str], _Entry[View]] = {}
        async for page in self.client.pages(self.resource, self._namespace, selector=self._selector):
            version = int(page["metadata"]["resourceVersion"])
            for raw in page["items"]:
                key, uid, item_version = _identify(raw)
                known = self._entries.get(key)
                same = known and not known.deleted and (known.uid, known.version) == (uid, item_version)
                listed[key] = known if known and same else _Entry(uid, item_version, self._view(raw))
        # What we wrote while the pages were coming may be newer than they are.
        for key, entry in self._entries.items():
            deleted = entry.deleted and key in listed and listed[key].uid == entry.uid
            if before.get(key) is not entry and (entry.version > version or deleted):
                listed[key] = entry
        # Swapped in whole, so that no reader sees half a cluster.
        previous, self._entries, self._version = self._entries, listed, version
        self._must_list = False
        for key, entry in listed.items():
            old = previous.pop(key, None)
            if old is not entry:
                self._notify(Change(old.view if old else None, entry.view, listed=True))
        for old in previous.values():
            self._notify(Change(old.view, None, listed=True))

    async def _watch(self) -> None:
        events = self.client.watch(
            self.resource,
            self._namespace,
            selector=self._selector,
            version=str(self._version),
            seconds=random.randint(*WATCH_SECONDS),
        )
        async with aclosing(events):
            async for event in events:
                self._apply(event)
                del event  # Or each of a thousand idle watches would hold a parsed object.

    def _apply(self, event: Json) -> None:
        kind, raw = event["type"], event["object"]
        if kind == "ERROR":
            raise error_for(int(raw["code"]), str(raw.get("message", ""))[:200])
        if kind == "DELETED":
            self._remove(raw)
        elif kind != "BOOKMARK":
            self._store(raw)
        self._version = int(raw["metadata"]["resourceVersion"])

    def _store(self, raw: Json) -> None:
        key, uid, version = _identify(raw)
        old = self._entries.get(key)
        if old and (old.version >= version or (old.deleted and old.uid == uid)):
            return
        new = self._entries[key] = _Entry(uid, version, self._view(raw))
        self._notify(Change(old.view if old else None, new.view))

    def _remove(self, raw: Json) -> None:
        key, _, version = _identify(raw)
        if key in self._entries and self._entries[key].version <= version:
            self._notify(Change(self._entries.pop(key).view, None))

    def _notify(self, change: Change[View]) -> None:
        if change.old is not None or change.new is not None:
            for handler in self.on_change:
                try:
                    handler(change)
                except _WRONG_SHAPE:
                    # Our own fault. It must not pass for the server's, nor keep the change from the others.
                    log.exception("handler crashed", resource=self.resource.plural)

    def _set_error(self, error: KubeError | None) -> None:
        changed = str(error) != str(self.error) or not self.synced.is_set()
        self.error = error
        if error is None:
            self.synced.set()
        if changed:
            for handler in self.on_health:
                handler()


@contextmanager
def _distrusting(resource: Resource) -> Iterator[None]:
    """JSON of the wrong shape is the server's failure, and must not end the task."""
    try:
        yield
    except _WRONG_SHAPE as error:
        raise UnreachableError(
            f"the server sent malformed {resource.plural} ({type(error).__name__})"
        ) from error


def _identify(raw: Json) -> tuple[tuple[str, str], str, int]:
    metadata = raw["metadata"]
    return (
        (sys.intern(metadata.get("namespace", "")), metadata["name"]),
        metadata["uid"],
        int(metadata["resourceVersion"]),
    )
