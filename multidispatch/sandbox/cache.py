"""The user's cache folder, where each program is installed once."""

import os
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from multidispatch.sandbox.files import empty_folder, private_folder
from multidispatch.sandbox.locks import try_lock, wait_for_lock


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "multidispatch"


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


async def install_once(name: str, fill: Callable[[Path], Awaitable[None]]) -> Path:
    """The folder of this name, which `fill` is asked to fill unless it has done so to the end before.

    A marker written last makes the install atomic. A rename would not do: conda packages record their path.
    """
    folder = private_folder(cache_folder() / "programs") / name
    complete = folder / ".complete"
    with folder.with_name(f"{name}.lock").open("w") as lock:
        if not complete.exists() and not try_lock(lock):
            report(f"Waiting for another install of {name}")
            await wait_for_lock(lock)
        if not complete.exists():
            report(f"Installing {name} into {folder.parent}")
            started = time.monotonic()
            await fill(empty_folder(folder))
            complete.touch()
            report(f"Installed {name} in {time.monotonic() - started:.0f}s")
    return folder
