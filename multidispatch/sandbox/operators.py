"""The real controller of a job framework, with its webhooks, as a plain process."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from multidispatch.api.resources import Json
from multidispatch.sandbox.control_plane import ControlPlane
from multidispatch.sandbox.files import private_folder, write_pair, write_private
from multidispatch.sandbox.manifests import install_webhooks
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready
from multidispatch.sandbox.processes import flags


@dataclass(frozen=True)
class Operator:
    package: str
    """Its main package, within the module."""
    webhooks: str
    configuration: Json
    """What its configuration file needs besides the addresses."""
    webhook_overrides: dict[str, Json] = field(default_factory=dict)


async def start_operator(cluster: ControlPlane, name: str, operator: Operator, tree: Path) -> None:
    port, health_address = free_port(), f"{LOOPBACK}:{free_port()}"
    # Where controller-runtime looks by default. Not every operator lets the folder be chosen.
    temporary = private_folder(cluster.folder / name)
    cert_dir = private_folder(temporary / "k8s-webhook-server") / "serving-certs"
    write_pair(cert_dir, cluster.authority.issue_serving(LOOPBACK))
    configuration = {
        "kind": "Configuration",
        "leaderElection": {"leaderElect": False},
        "metrics": {"bindAddress": "0"},
        "health": {"healthProbeBindAddress": health_address},
        "webhook": {"host": LOOPBACK, "port": port},
        **operator.configuration,
    }
    arguments = flags(
        kubeconfig=cluster.kubeconfig_file(name),
        config=write_private(cluster.folder / f"{name}.yaml", yaml.safe_dump(configuration)),
        zap_log_level="info",
    )
    await install_webhooks(cluster, tree / operator.webhooks, name, port, operator.webhook_overrides)
    await wait_until_ready(cluster.run(tree / name, name, arguments, TMPDIR=str(temporary)), health_address)
