"""The clusters and the controller that tests run against."""

from contextlib import asynccontextmanager

from multidispatch.api.crds import crds
from multidispatch.api.resources import MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS
from multidispatch.kinds.registry import BUILT_IN, POD_BASED
from multidispatch.kube.tasks import running
from multidispatch.sandbox.files import write_private
from multidispatch.sandbox.fleet import Sandbox
from multidispatch.sandbox.manifests import client_config, install_crds
from multidispatch.server import registration

from . import roles
from .controller import Controller
from .witness import Witness


class SandboxFleet:
    account = roles.ON_MANAGER

    def __init__(self, sandbox, tokens):
        self.sandbox = sandbox
        self.manager, self.workers = sandbox.manager, sandbox.workers
        self.witness = Witness(sandbox.clusters, shared_etcd=True)
        self.controller = None
        self._controllers = []
        self._is_standard = False
        self._tokens = tokens
        self._kubeconfig = write_private(
            sandbox.folder / "controller.kubeconfig", self.kubeconfig_for(self.manager)
        )

    def kubeconfig_for(self, cluster, server=None):
        """What the controller uses to reach the cluster."""
        return cluster.kubeconfig_for(self._tokens[cluster.name], server)

    def another_controller(self, **settings):
        """One that runs beside the main controller until the test ends. It is not started yet."""
        self._controllers.append(
            Controller(self.sandbox, **{"kubeconfig": str(self._kubeconfig), **settings})
        )
        return self._controllers[-1]

    async def restart_controller(self, **settings):
        """Kills the main controller, and starts one with these settings for the rest of the test."""
        if self.controller:
            self.controller.kill()
        self.controller, self._is_standard = await self.another_controller(**settings).start(), not settings
        return self.controller

    async def reset(self):
        """Leaves one controller running, with the standard settings."""
        for controller in self._controllers:
            if controller is not self.controller and controller.process:
                controller.kill()
        if not (self._is_standard and self.controller.process.running):
            await self.restart_controller()
        self._controllers = [self.controller]

    def logs(self):
        return "".join(controller.log() for controller in self._controllers)

    def secrets(self):
        admins = (token for cluster in self.sandbox.clusters for token in cluster.tokens.values())
        return [*admins, *self._tokens.values()]


async def register_webhooks(sandbox):
    mutating = registration.mutating_webhook("jobs", (*BUILT_IN, *POD_BASED))
    for resource, webhook, path in (
        (MUTATING_WEBHOOKS, mutating | {"failurePolicy": "Ignore"}, registration.MUTATE_PATH),
        (VALIDATING_WEBHOOKS, registration.validating_webhook(), registration.VALIDATE_PATH),
    ):
        webhook["clientConfig"] = client_config(sandbox.manager, sandbox.webhook_port, path)
        await sandbox.manager.client.apply(resource, resource.new("multidispatch", webhooks=[webhook]))


@asynccontextmanager
async def sandbox_fleet(folder, workers=3):
    async with Sandbox(folder, workers=workers) as sandbox:
        await install_crds(sandbox.manager, crds())
        await register_webhooks(sandbox)
        tokens = {worker.name: await roles.set_up_worker(worker) for worker in sandbox.workers}
        tokens[sandbox.manager.name] = await roles.set_up_manager(sandbox.manager)
        fleet = SandboxFleet(sandbox, tokens)
        async with running(*(informer.run() for informer in fleet.witness.informers)):
            yield fleet
