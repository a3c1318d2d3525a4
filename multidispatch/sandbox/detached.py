"""Named sandboxes that keep running between `sandbox up` and `sandbox down`.

Each has a supervisor process, which holds a lock on a file with its pid in it. The lock, not the pid,
says whether it is alive, so a pid that has since gone to another process is never signalled.
"""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from multidispatch.sandbox.cache import report
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.files import empty_folder, open_private, private_folder
from multidispatch.sandbox.locks import try_lock, wait_for_lock
from multidispatch.sandbox.programs import Kueue

READY = "ready"
STOP_TIMEOUT = 20.0


def folder_of(name: str) -> Path:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,62}", name):
        raise SandboxError(f"{name!r} cannot name a sandbox; use lower-case letters, digits and hyphens")
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state.absolute() / "multidispatch" / name


async def start(name: str, workers: int, kueue: Kueue) -> None:
    """Returns when the sandbox is ready. If it fails or is cancelled, nothing is left running."""
    folder = folder_of(name)
    with _lock_file(folder) as lock:
        if not try_lock(lock):
            raise SandboxError(
                f"the sandbox {name!r} is already up; choose another --name, or stop it with:"
                f" multidispatch sandbox down --name {name}"
            )
        report(f"Starting {workers + 1} clusters")
        log = empty_folder(folder) / "supervisor.log"
        lock.truncate(0)
        supervisor = _spawn([folder, str(workers), kueue.binary, kueue.source], lock, log)
        print(supervisor.pid, file=lock)
    assert supervisor.stdout
    try:
        if await asyncio.to_thread(supervisor.stdout.readline) != f"{READY}\n":
            raise SandboxError(log.read_text().strip() or f"the sandbox {name!r} was stopped as it started")
    except BaseException:
        supervisor.terminate()
        supervisor.wait()
        raise


async def stop(name: str) -> bool:
    """Stops the sandbox and deletes its files. Returns whether it was running."""
    folder = folder_of(name)
    with _lock_file(folder) as lock:
        if was_running := not try_lock(lock):
            lock.seek(0)
            if not (pid := lock.read().strip()):
                raise SandboxError(f"the sandbox {name!r} is just starting; try again")
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError):
                    os.kill(int(pid), number)
                with suppress(TimeoutError):
                    await asyncio.wait_for(wait_for_lock(lock), STOP_TIMEOUT)
                    break
        if folder.exists():
            shutil.rmtree(folder)
    return was_running


def _lock_file(folder: Path) -> IO[str]:
    path = private_folder(folder.parent) / f"{folder.name}.pid"
    path.touch(mode=0o600)
    return path.open("a+")


def _spawn(arguments: list[str | Path], lock: IO[str], log: Path) -> subprocess.Popen[str]:
    """Not through asyncio, which kills its children when the loop closes."""
    with open_private(log) as errors:
        return subprocess.Popen(
            [sys.executable, "-m", "multidispatch.sandbox.supervisor", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
