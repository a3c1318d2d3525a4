"""Turning a signal into an orderly stop."""

import asyncio
import signal
from collections.abc import Awaitable

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def stop_on_signal(work: Awaitable[None]) -> int:
    """Lets `work` clean up if a signal comes. Returns an exit status: 0, or 128 plus that signal."""
    task = asyncio.ensure_future(work)
    status = 0

    def stop(number: int) -> None:
        nonlocal status
        if not status:  # A second signal must not interrupt the cleaning up.
            status = 128 + number
            task.cancel()

    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        await task
    except asyncio.CancelledError:
        if not status:
            raise
    return status
