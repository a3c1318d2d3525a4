"""One cluster of the sandbox: a control plane, Kueue and a simulated node."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from multidispatch.kube.tasks import together
from multidispatch.sandbox.control_plane import ControlPlane, Shared
from multidispatch.sandbox.extras import Extra, install_extra, resolve
from multidispatch.sandbox.kubelet import serving_logs
from multidispatch.sandbox.kueue import KueueInstance
from multidispatch.sandbox.manifests import install_crds
from multidispatch.sandbox.node import Node
from multidispatch.sandbox.operators import start_operator
from multidispatch.sandbox.programs import Kueue


class Cluster(ControlPlane):
    def __init__(self, name: str, folder: Path, shared: Shared, kueue: Kueue, *, multikueue: bool) -> None:
        super().__init__(name, folder, shared)
        self._kueue = KueueInstance(self, kueue)
        self._kueue_release = kueue
        self._gates = {"MultiKueue": multikueue}
        self._extras: list[Extra] = []
        self._node: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await self.start_api_server()
        await self._kueue.install()
        await self._start_controllers(())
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

    async def add_extras(self, names: Iterable[str]) -> None:
        """Adds job frameworks by their names in `EXTRAS`. Those that are here already cost nothing."""
        if new := [extra for extra in resolve(names) if extra not in self._extras]:
            await self._start_controllers(new)

    async def _start_controllers(self, extras: Sequence[Extra]) -> None:
        trees = {extra: await install_extra(extra, self._kueue_release) for extra in extras}
        await install_crds(self, (crd for extra in extras for crd in extra.crds_in(trees[extra])))
        self._extras += extras
        await together(
            # It starts afresh after the CRDs, or its garbage collector would take 30s to discover them.
            self.start_controller_manager(),
            self._start_kueue(),
            *(
                start_operator(self, each.name, each.operator, trees[each])
                for each in extras
                if each.operator
            ),
        )

    async def _start_kueue(self) -> None:
        await self._kueue.start([name for extra in self._extras for name in extra.frameworks], self._gates)

    async def _run_node(self) -> None:
        async with self.client_for("node") as client:
            node = Node(f"{self.name}-node", client)
            async with serving_logs(node.name, client, self.authority, node.pods.get):
                await node.run()
