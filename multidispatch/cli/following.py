"""Following a cluster's changes, for --watch and for commands that wait."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from multidispatch.cli import output
from multidispatch.cli.connect import describe
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import running

SETTLE = 0.2
"""A burst of changes is shown as one."""


@asynccontextmanager
async def following(*informers: Informer[Any]) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    """Fills the informers, and yields a function that waits for their next change.

    Failing to fill is an error. A later failure is only reported, since informers recover by themselves.
    """
    changed = asyncio.Event()
    problem: str | None = None

    async def next_change() -> None:
        nonlocal problem
        await changed.wait()
        await asyncio.sleep(SETTLE)
        changed.clear()
        before, problem = problem, next((describe(one.error) for one in informers if one.error), None)
        if problem and not before:
            output.warn(f"{problem} Trying again.")
        elif before and not problem:
            output.done("connected again")

    for informer in informers:
        informer.on_change.append(lambda _: changed.set())
        informer.on_health.append(changed.set)
    async with running(*(informer.run() for informer in informers)):
        while not all(informer.synced.is_set() for informer in informers):
            await changed.wait()
            changed.clear()
            if error := next((informer.error for informer in informers if informer.error), None):
                raise error
        yield next_change
