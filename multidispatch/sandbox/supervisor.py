"""The process behind `sandbox up`: it owns the clusters and is their simulated nodes, until SIGTERM."""

import asyncio
import os
import sys
from pathlib import Path

from multidispatch.kube.errors import KubeError
from multidispatch.sandbox.detached import READY
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.fleet import Sandbox
from multidispatch.sandbox.logs_api import keep_registered
from multidispatch.sandbox.programs import Kueue
from multidispatch.sandbox.signals import stop_on_signal


async def supervise(sandbox: Sandbox) -> None:
    # Standard output is the pipe to `sandbox up`. Keep it for one word, and send the rest to the log.
    # It stays open until we exit, because its end tells `sandbox up` that the log holds our error.
    parent = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    async with sandbox:
        await sandbox.add_queues()
        os.write(parent, f"{READY}\n".encode())  # If `sandbox up` was killed, this fails and we stop.
        await keep_registered(sandbox.manager, sandbox.logs_port)


def main(folder: str, workers: str, kueue_binary: str, kueue_source: str) -> None:
    try:
        sandbox = Sandbox(Path(folder), int(workers), kueue=Kueue(Path(kueue_binary), Path(kueue_source)))
        asyncio.run(stop_on_signal(supervise(sandbox)))
    except (SandboxError, KubeError) as error:
        print(error, file=sys.stderr, flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
