"""Locks on files, by which processes take turns."""

import asyncio
import fcntl
from typing import IO


def try_lock(file: IO[str]) -> bool:
    """The lock lasts until the file is closed, or its holder dies."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def wait_for_lock(file: IO[str]) -> None:
    while not try_lock(file):  # noqa: ASYNC110 (a blocking flock could not be cancelled)
        await asyncio.sleep(0.1)
