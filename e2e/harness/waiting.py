"""Waiting on conditions."""

import asyncio
import inspect
import time

TIMEOUT = 90
POLL = 0.05


async def _ask(condition):
    answer = condition()
    return await answer if inspect.isawaitable(answer) else answer


async def eventually(condition, what="", timeout=TIMEOUT):
    """Returns the condition's first true answer. A failed assertion in it means "not yet"."""
    deadline, pause = time.monotonic() + timeout, POLL
    while True:
        try:
            if answer := await _ask(condition):
                return answer
            last = repr(answer)
        except AssertionError as error:
            last = str(error)
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}: {last}"
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.3)


async def consistently(condition, seconds):
    """For showing that something does not happen, where no later event could prove it."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert await _ask(condition)
        await asyncio.sleep(0.2)
