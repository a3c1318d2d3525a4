"""The second back end: clusters given by kubeconfig, with a controller already running on the manager."""

import re
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from multidispatch.kube.client import Client
from multidispatch.kube.own_config import load_own_config
from multidispatch.kube.tasks import running
from multidispatch.sandbox import kubeconfig
from multidispatch.sandbox.node import Node

from . import roles
from .witness import Witness


class GivenCluster:
    def __init__(self, name, endpoint, server):
        self.name = name
        self.client = Client(endpoint)
        self.server = server or endpoint.server
        """Where the controller reaches it."""
        self._ca = endpoint.ca

    def kubeconfig_for(self, token, server=None):
        return kubeconfig.render(kubeconfig.Context(self.name, server or self.server, self._ca, token))


class GivenFleet:
    controller = None

    def __init__(self, clusters, account, tokens):
        self.manager, *self.workers = clusters
        self.account = account
        self.witness = Witness(clusters, shared_etcd=False)
        self._tokens = tokens

    def kubeconfig_for(self, cluster, server=None):
        return cluster.kubeconfig_for(self._tokens[cluster.name], server)

    async def reset(self):
        """The controller is not ours to restart."""

    def logs(self):
        return ""

    def secrets(self):
        return list(self._tokens.values())


@asynccontextmanager
async def given_fleet(manager, workers, account):
    """Each worker is FILE or FILE,SERVER. The account is the controller's, as NAMESPACE/NAME."""
    given = {"manager": manager} | {f"worker-{number}": one for number, one in enumerate(workers, 1)}
    async with AsyncExitStack() as stack:
        clusters = []
        for name, text in given.items():
            file, _, server = text.partition(",")
            clusters.append(GivenCluster(name, (await load_own_config(Path(file))).endpoint, server))
            await stack.enter_async_context(clusters[-1].client)
        namespace, _, name = account.partition("/")
        tokens = {worker.name: await roles.set_up_worker(worker) for worker in clusters[1:]}
        fleet = GivenFleet(clusters, roles.Account(name, namespace), tokens)
        # Tests script their Pods, and ask for more CPUs and GPUs than a real node has.
        nodes = [Node("simulated", cluster.client, _belongs_to_a_test) for cluster in clusters]
        async with running(*(one.run() for one in (*nodes, *fleet.witness.informers))):
            yield fleet


def _belongs_to_a_test(namespace):
    return bool(re.fullmatch(r"test-[0-9a-f]{6}", namespace))
