"""A queue of keys to reconcile."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from enum import IntEnum
from typing import Generic, TypeVar

import structlog

from multidispatch.kube.backoff import backoff
from multidispatch.kube.errors import ConflictError, KubeError, NotFoundError

log = structlog.get_logger()

Key = TypeVar("Key", bound=Hashable)
PASSING_FAILURES = 5
BACKLOG_EVERY = 20
"""The backlog gets one turn in this many, or a steady stream of other work would starve it."""


class Turn(IntEnum):
    """Keys with an earlier turn are handled first."""

    UNDER_WAY = 0
    NEW = 1
    """After work that has begun, or in a burst everything would be begun and nothing finished."""
    BACKLOG = 2
    """Such as the objects found at start-up."""


class WorkQueue(Generic[Key]):
    """Each key is queued at most once and handled by one task at a time. A key that fails backs off."""

    def __init__(self, name: str, handle: Callable[[Key], Awaitable[None]], *, concurrency: int = 1) -> None:
        self.name = name
        self._handle = handle
        self._concurrency = concurrency
        self._lines: list[OrderedDict[Key, None]] = [OrderedDict() for _ in Turn]
        self._turn_of: dict[Key, Turn] = {}
        self._taken = 0
        self._busy: set[Key] = set()
        self._added_while_busy: set[Key] = set()
        self._failures: dict[Key, int] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._wake = asyncio.Event()

    def __len__(self) -> int:
        return len(self._turn_of)

    def add(self, key: Key, turn: Turn = Turn.UNDER_WAY) -> None:
        if key in self._busy:
            self._added_while_busy.add(key)
        elif (former := self._turn_of.get(key)) is None or turn < former:
            if former is not None:
                del self._lines[former][key]
            self._lines[turn][key], self._turn_of[key] = None, turn
            self._wake.set()

    def add_after(self, key: Key, seconds: float, turn: Turn = Turn.UNDER_WAY) -> None:
        """A key has one timer, which handling the key cancels. The earlier of two times holds."""
        loop = asyncio.get_running_loop()
        if timer := self._timers.get(key):
            if timer.when() <= loop.time() + seconds:
                return
            timer.cancel()
        self._timers[key] = loop.call_later(seconds, self._on_timer, key, turn)

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                while True:
                    while self._turn_of and len(self._busy) < self._concurrency:
                        key = self._take()
                        self._busy.add(key)
                        group.create_task(self._process(key))
                    self._wake.clear()
                    await self._wake.wait()
        finally:
            for timer in self._timers.values():
                timer.cancel()

    def _take(self) -> Key:
        self._taken += 1
        backlog = self._lines[Turn.BACKLOG]
        line = backlog if backlog and self._taken % BACKLOG_EVERY == 0 else next(filter(None, self._lines))
        key, _ = line.popitem(last=False)
        del self._turn_of[key]
        return key

    def _on_timer(self, key: Key, turn: Turn) -> None:
        self._timers.pop(key, None)
        self.add(key, turn)

    async def _process(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        try:
            await self._handle(key)
        except Exception as error:
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            turn = Turn.UNDER_WAY if failures < PASSING_FAILURES else Turn.NEW
            self.add_after(key, backoff(failures, first=0.1, limit=30), turn)
            if not isinstance(error, KubeError):
                log.exception("reconcile crashed", queue=self.name, key=str(key))
            else:
                # Usually someone just wrote or deleted first, and their change is on its way to us.
                overtaken = isinstance(error, ConflictError | NotFoundError) and failures < PASSING_FAILURES
                report = log.debug if overtaken else log.warning
                report("reconcile failed", queue=self.name, key=str(key), error=str(error), failures=failures)
        else:
            self._failures.pop(key, None)
        finally:
            self._busy.discard(key)
            if key in self._added_while_busy:
                self._added_while_busy.discard(key)
                self.add(key)
            self._wake.set()
