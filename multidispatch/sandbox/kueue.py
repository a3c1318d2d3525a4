"""Unmodified Kueue as a plain process beside one control plane."""

from collections.abc import Iterator, Mapping, Sequence

import yaml

from multidispatch.api.resources import JOBS, NAMESPACES, SECRETS, Json
from multidispatch.kube.client import path_of
from multidispatch.sandbox import manifests
from multidispatch.sandbox.control_plane import ControlPlane
from multidispatch.sandbox.files import base64_text, write_pair, write_private
from multidispatch.sandbox.jobs import job
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready
from multidispatch.sandbox.processes import flags
from multidispatch.sandbox.programs import Kueue

NAMESPACE = "kueue-system"
AUTHORITY_NAME = "kueue-ca"  # Kueue replaces a certificate authority of any other name.
FRAMEWORKS = ("batch/job", "pod", "deployment", "statefulset")
CONCURRENCY = {"Job.batch": 5, "Pod": 5, "Workload.kueue.x-k8s.io": 10}
OUTSIDE_SYSTEM_NAMESPACES = {
    "matchExpressions": [
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", NAMESPACE]}
    ]
}


class KueueInstance:
    def __init__(self, cluster: ControlPlane, kueue: Kueue) -> None:
        self._cluster = cluster
        self._binary = kueue.binary
        self._components = kueue.source / "config/components"
        self._cert_dir = cluster.folder / "kueue-certs"
        self._webhook_port = free_port()
        self._health_address = f"{LOOPBACK}:{free_port()}"

    async def install(self) -> None:
        await self._cluster.client.create(NAMESPACES, NAMESPACES.new(NAMESPACE))
        await self._install_certificate()
        await manifests.install_crds(self._cluster, self._crds())
        manifest = self._components / "webhook/manifests.yaml"
        # As in Kueue's own kustomization, the webhooks of job kinds leave the system namespaces alone.
        overrides = {
            webhook["name"]: {"namespaceSelector": OUTSIDE_SYSTEM_NAMESPACES}
            for configuration in manifests.read(manifest)
            for webhook in configuration["webhooks"]
            if webhook["rules"][0]["apiGroups"] != ["kueue.x-k8s.io"]
        }
        await manifests.install_webhooks(self._cluster, manifest, "kueue", self._webhook_port, overrides)

    async def start(self, frameworks: Sequence[str], gates: Mapping[str, bool]) -> None:
        """Starts or restarts Kueue, and returns once the API server gets answers from its webhooks."""
        configuration = {
            "apiVersion": "config.kueue.x-k8s.io/v1beta2",
            "kind": "Configuration",
            "namespace": NAMESPACE,
            "leaderElection": {"leaderElect": False},
            "metrics": {"bindAddress": "0"},
            "health": {"healthProbeBindAddress": self._health_address},
            "webhook": {"host": LOOPBACK, "port": self._webhook_port, "certDir": str(self._cert_dir)},
            "clientConnection": {"qps": 300, "burst": 500},
            "controller": {"groupKindConcurrency": CONCURRENCY},
            "integrations": {"frameworks": [*FRAMEWORKS, *frameworks]},
            # The visibility server works only in a Pod.
            "featureGates": {"VisibilityOnDemand": False, **gates},
        }
        arguments = flags(
            kubeconfig=self._cluster.kubeconfig_file("kueue"),
            config=write_private(self._cluster.folder / "kueue.yaml", yaml.safe_dump(configuration)),
        )
        process = self._cluster.run(self._binary, "kueue", arguments)
        await wait_until_ready(process, self._health_address)
        await process.wait_until("answer its webhooks", self._suspends_jobs, timeout=60)

    async def _install_certificate(self) -> None:
        """With its rotator off, Kueue wants files in /etc. So it stays on, and finds nothing to rotate."""
        authority = self._cluster.authority
        pair = authority.issue_serving(f"kueue-webhook-service.{NAMESPACE}.svc", LOOPBACK)
        write_pair(self._cert_dir, pair)
        files = {
            "ca.crt": authority.certificate,
            "ca.key": authority.key,
            "tls.crt": pair.certificate,
            "tls.key": pair.key,
        }
        data = {name: base64_text(content) for name, content in files.items()}
        secret = SECRETS.new("kueue-webhook-server-cert", NAMESPACE, data=data)
        await self._cluster.client.create(SECRETS, secret)

    def _crds(self) -> Iterator[Json]:
        """The CRDs, with a conversion webhook on those that Kueue's kustomization gives one."""
        folder = self._components / "crd"
        patches = manifests.read(folder / "kustomization.yaml")[0].get("patches") or []
        converted = {manifests.read(folder / patch["path"])[0]["metadata"]["name"] for patch in patches}
        webhook = {
            "clientConfig": manifests.client_config(self._cluster, self._webhook_port, "/convert"),
            "conversionReviewVersions": ["v1"],
        }
        for path in sorted(folder.glob("bases/*.yaml")):
            [crd] = manifests.read(path)
            if crd["metadata"]["name"] in converted:
                crd = crd | {
                    "spec": crd["spec"] | {"conversion": {"strategy": "Webhook", "webhook": webhook}}
                }
            yield crd

    async def _suspends_jobs(self) -> bool:
        answer = await self._cluster.client.transport.request(
            "POST", path_of(JOBS, "default"), query={"dryRun": "All"}, body=job("sandbox-probe", "none")
        )
        return bool(answer["spec"]["suspend"])
