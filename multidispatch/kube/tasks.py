"""Running tasks side by side, such that a failure is raised as itself and not in a group."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any


@asynccontextmanager
async def running(*coroutines: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Cancels the tasks when the block ends. If one fails first, the block fails with its error."""
    async with _task_group() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
        yield
        for task in tasks:
            task.cancel()


async def together(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Runs them at once, to their end. The first failure cancels the others."""
    async with _task_group() as group:
        for coroutine in coroutines:
            group.create_task(coroutine)


@asynccontextmanager
async def _task_group() -> AsyncIterator[asyncio.TaskGroup]:
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__


async def wait_for_event(event: asyncio.Event, timeout: float | None) -> None:
    """Waits until the event is set or the time is up, and clears the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()
    event.clear()
