"""Child processes that cannot outlive us, however we end."""

import asyncio
import os
import subprocess
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from multidispatch.kube.errors import KubeError
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.files import open_private

POLL_SECONDS = 0.1
START_TIMEOUT = 180.0


@dataclass(frozen=True)
class Process:
    name: str
    log: Path
    child: subprocess.Popen[bytes]

    @property
    def pid(self) -> int:
        return self.child.pid

    @property
    def running(self) -> bool:
        return self.child.poll() is None

    def kill(self) -> None:
        """Nothing in a sandbox is worth the wait for a graceful stop."""
        self.child.kill()
        self.child.wait()

    def failure(self, what: str) -> SandboxError:
        lines = self.log.read_text(errors="replace").splitlines()[-10:]
        ending = "".join(f"\n  {line[:400]}" for line in lines) or " (it is empty)"
        return SandboxError(f"{self.name} {what}. The end of {self.log}:{ending}")

    def check_running(self) -> None:
        if not self.running:
            raise self.failure(f"exited with status {self.child.returncode}")

    async def wait_until(
        self, goal: str, reached: Callable[[], Awaitable[object]], timeout: float = START_TIMEOUT
    ) -> None:
        """Polls for a true answer. A failed request means "not yet"; the process exiting means never."""
        deadline, last_error = time.monotonic() + timeout, ""
        while time.monotonic() < deadline:
            self.check_running()
            try:
                if await reached():
                    return
            except KubeError as error:
                last_error = f" (last error: {error})"
            await asyncio.sleep(POLL_SECONDS)
        raise self.failure(f"did not {goal} within {timeout:.0f}s{last_error}")


class ProcessGroup:
    """Kills its processes, and theirs, when the block ends or this process dies, even by SIGKILL.

    The group is led by a shell that waits for our end of a pipe to close. Being a group of its own, it
    also does not get the terminal's Ctrl-C, so we choose the order in which things stop.
    """

    def __enter__(self) -> Self:
        self._processes: list[Process] = []
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            process_group=0,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._leader.communicate()
        for process in self._processes:
            process.kill()

    def start(
        self, name: str, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> Process:
        with open_private(log) as output:
            try:
                child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **(env or {})},
                    process_group=self._leader.pid,
                    umask=0o077,
                )
            except OSError as error:
                raise SandboxError(f"cannot run {command[0]} as {name}: {error.strerror}") from None
        self._processes.append(Process(name, log, child))
        return self._processes[-1]


def flags(**values: object) -> list[str]:
    """`flags(secure_port=0)` is `["--secure-port=0"]`."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
