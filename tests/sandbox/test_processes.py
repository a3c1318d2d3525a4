import asyncio
import os
import socket
import sys
from pathlib import Path

import pytest

from multidispatch.sandbox import ports
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.processes import ProcessGroup

PARENT = """
import pathlib, sys, time
from multidispatch.sandbox.processes import ProcessGroup
with ProcessGroup() as group:
    group.start("child", ["sh", "-c", "(echo started; sleep 60) & wait"], pathlib.Path(sys.argv[1]))
    time.sleep(60)
"""


@pytest.mark.parametrize("ending", ["kill", "terminate"])
async def test_children_and_theirs_die_with_the_parent(tmp_path: Path, ending: str) -> None:
    # The log is a pipe, which reaches its end only when every process that writes to it is gone.
    os.mkfifo(log := tmp_path / "log")
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", PARENT, log)
    with log.open() as output:
        assert output.readline() == "started\n"
        getattr(parent, ending)()
        assert await asyncio.wait_for(asyncio.to_thread(output.read), 10) == ""
    await parent.wait()


async def test_a_program_that_exits_early_is_reported_with_its_log(tmp_path: Path) -> None:
    with ProcessGroup() as group:
        process = group.start("server", ["sh", "-c", "echo bad flag; exit 2"], tmp_path / "log")
        with pytest.raises(SandboxError, match=r"(?s)server exited with status 2.*bad flag"):
            await process.wait_until("start", lambda: asyncio.sleep(0))


def test_a_port_is_not_given_twice_nor_while_in_use(monkeypatch: pytest.MonkeyPatch) -> None:
    with socket.create_server((ports.LOOPBACK, 0)) as server:
        taken = [ports.free_port(), server.getsockname()[1]]
        monkeypatch.setattr(ports, "PORTS", taken * 250)
        with pytest.raises(SandboxError, match="no free port"):
            ports.free_port()
