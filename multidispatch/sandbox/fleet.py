"""A manager and its workers on loopback, for the length of an `async with` block."""

import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

import yaml

from multidispatch.api.crds import crds
from multidispatch.api.resources import MUTATING_WEBHOOKS, Json
from multidispatch.kube.certificates import Authority
from multidispatch.kube.tasks import together
from multidispatch.sandbox import kubeconfig, logs_api, queues
from multidispatch.sandbox.cluster import Cluster
from multidispatch.sandbox.control_plane import Shared
from multidispatch.sandbox.etcd import Etcd
from multidispatch.sandbox.files import private_folder, write_pair, write_private
from multidispatch.sandbox.kueue import AUTHORITY_NAME, OUTSIDE_SYSTEM_NAMESPACES
from multidispatch.sandbox.manifests import client_config, install_crds
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready
from multidispatch.sandbox.processes import Process, ProcessGroup
from multidispatch.sandbox.programs import Kueue, install_kubernetes, install_kueue

KUBECONFIG_FILE = "kubeconfig"
SETTINGS_FILE = "multidispatch.yaml"


class Sandbox:
    """Starts with no queues. Kueue's own MultiKueue is off on the manager."""

    clusters: list[Cluster]
    etcd: Etcd
    kubectl: Path
    group: ProcessGroup
    """Whatever is started in this group ends with the sandbox."""

    def __init__(self, folder: Path, workers: int = 3, kueue: Kueue | None = None) -> None:
        self.folder = folder.absolute()
        self.authority = Authority.create(AUTHORITY_NAME)
        self.kubeconfig = self.folder / KUBECONFIG_FILE
        """Has an admin context for each cluster."""
        self.settings = self.folder / SETTINGS_FILE
        """For `multidispatch run --config`. Written by `add_queues`."""
        self.webhook_cert_dir = self.folder / "webhook-certs"
        self.webhook_port = free_port()
        self.logs_port = free_port()
        self.health_address = f"{LOOPBACK}:{free_port()}"
        self._names = ["manager", *(f"worker-{number + 1}" for number in range(workers))]
        self._kueue = kueue

    @property
    def manager(self) -> Cluster:
        return self.clusters[0]

    @property
    def workers(self) -> list[Cluster]:
        return self.clusters[1:]

    async def __aenter__(self) -> Self:
        programs = await install_kubernetes()
        kueue = self._kueue or await install_kueue()
        self.kubectl = programs / "kubectl"
        private_folder(self.folder)
        write_pair(self.webhook_cert_dir, self.authority.issue_serving(LOOPBACK, logs_api.HOST))
        async with AsyncExitStack() as stack:
            self.group = stack.enter_context(ProcessGroup())
            self.etcd = Etcd(self.folder / "etcd", programs, self.group)
            shared = Shared(programs, self.group, self.etcd, self.authority, Authority.create("front-proxy"))
            self.clusters = []
            for name in self._names:
                gate = name != "manager"
                self.clusters.append(Cluster(name, self.folder / name, shared, kueue, multikueue=gate))
                stack.push_async_callback(self.clusters[-1].close)
            await together(*(cluster.start() for cluster in self.clusters))
            write_private(self.kubeconfig, kubeconfig.render(*(each.context() for each in self.clusters)))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def add_queues(self) -> None:
        """Adds one queue that spans all workers, and the CRDs, webhook and settings for its controller."""
        await together(
            queues.add_manager_queue(self.manager, self.workers),
            *(queues.add_worker_queue(worker) for worker in self.workers),
        )
        await install_crds(self.manager, crds())
        webhook = _controller_webhook(self.manager, self.webhook_port)
        await self.manager.client.apply(MUTATING_WEBHOOKS, webhook, manager="sandbox")
        settings = {
            "kubeconfig": str(self.manager.kubeconfig_file("multidispatch")),
            "healthAddress": self.health_address,
            "webhookAddress": f"{LOOPBACK}:{self.webhook_port}",
            "webhookCertDir": str(self.webhook_cert_dir),
            "logsApi": True,
            "logsAddress": f"{LOOPBACK}:{self.logs_port}",
            "logLevel": "info",
            "logFormat": "text",
        }
        write_private(self.settings, yaml.safe_dump(settings))

    async def start_controller(self) -> Process:
        """Runs multidispatch for the queue of `add_queues`, and returns once that queue is active."""
        command = [sys.executable, "-m", "multidispatch", "run", "--config", str(self.settings)]
        process = self.group.start("multidispatch", command, self.folder / "multidispatch.log")
        await wait_until_ready(process, self.health_address)
        await process.wait_until("activate the queue", lambda: queues.queue_is_active(self.manager))
        return process

    def check_running(self) -> None:
        """Raises if a program of any cluster has exited."""
        self.etcd.process.check_running()
        for cluster in self.clusters:
            for process in cluster.processes.values():
                process.check_running()


def _controller_webhook(manager: Cluster, port: int) -> Json:
    """Sends new Jobs to a controller on this port of loopback."""
    webhook = {
        "name": "jobs.multidispatch.dev",
        "clientConfig": client_config(manager, port, "/mutate"),
        "rules": [
            {"apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"], "operations": ["CREATE"]}
        ],
        "namespaceSelector": OUTSIDE_SYSTEM_NAMESPACES,
        "admissionReviewVersions": ["v1"],
        "reinvocationPolicy": "IfNeeded",
        "sideEffects": "None",
        "failurePolicy": "Ignore",  # So that `run --no-webhook` can be tried.
    }
    return MUTATING_WEBHOOKS.new("multidispatch", webhooks=[webhook])
