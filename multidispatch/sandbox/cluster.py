"""One cluster of the sandbox: a control plane, Kueue and a simulated node."""

import asyncio
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any

from multidispatch.sandbox.control_plane import ControlPlane, Shared
from multidispatch.sandbox.kueue import KueueInstance
from multidispatch.sandbox.node import Node
from multidispatch.sandbox.programs import Kueue


class Cluster(ControlPlane):
    def __init__(self, name: str, folder: Path, shared: Shared, kueue: Kueue, *, multikueue: bool) -> None:
        super().__init__(name, folder, shared)
        self._kueue = KueueInstance(self, kueue)
        self._gates = {"MultiKueue": multikueue}
        self._node: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await self.start_api_server()
        await self._kueue.install()
        # After the CRDs, or the garbage collector would take half a minute to discover Workloads.
        await together(self.start_controller_manager(), self._start_kueue())
        self._node = asyncio.create_task(self._run_node(), name=f"node of {self.name}")

    async def close(self) -> None:
        """Ends what runs in this process. The sandbox's process group ends the rest."""
        await self.client.transport.close()
        if self._node:
            self._node.cancel()
            await asyncio.wait([self._node])
            if not self._node.cancelled():
                self._node.result()

    async def restart_kueue(self, multikueue: bool, gates: Mapping[str, bool] | None = None) -> None:
        """Restarts Kueue with exactly these feature gates. Returns when its webhooks answer again."""
        self._gates = {"MultiKueue": multikueue, **(gates or {})}
        await self._start_kueue()

    async def _start_kueue(self) -> None:
        await self._kueue.start([], self._gates)

    async def _run_node(self) -> None:
        async with self.client_for("node") as client:
            await Node(f"{self.name}-node", client).run()


async def together(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Runs them at once. The first failure cancels the others, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
