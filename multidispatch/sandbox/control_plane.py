"""One cluster's kube-apiserver and kube-controller-manager, and the users who may talk to it."""

import secrets
from dataclasses import dataclass
from pathlib import Path

import yaml

from multidispatch.api.resources import SERVICE_ACCOUNTS
from multidispatch.kube.certificates import Authority
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.sandbox import kubeconfig
from multidispatch.sandbox.etcd import Etcd
from multidispatch.sandbox.files import empty_folder, write_pair, write_private
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.processes import Process, ProcessGroup, flags

# All are in system:masters. They are separate users so that the audit log tells them apart.
COMPONENTS = ("kube-controller-manager", "kueue", "node", "jobset", "trainer")
USERS = ("admin", "multidispatch", *COMPONENTS)
CONTROLLERS = (
    "clusterrole-aggregation",
    "deployment",
    "garbagecollector",
    "job",
    "namespace",
    "replicaset",
    "resourcequota",
    "serviceaccount",
    "serviceaccount-token",
    "statefulset",
    "ttl-after-finished",
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["system:apiserver"]},
        {"level": "None", "users": list(COMPONENTS), "verbs": ["get", "list", "watch"]},
        {"level": "Metadata"},
    ],
}


@dataclass(frozen=True)
class Shared:
    """What the clusters of one sandbox have in common."""

    programs: Path
    group: ProcessGroup
    etcd: Etcd
    authority: Authority
    front_proxy: Authority


class ControlPlane:
    def __init__(self, name: str, folder: Path, shared: Shared) -> None:
        self.name = name
        self.folder = empty_folder(folder)
        self.authority = shared.authority
        self.port = free_port()
        self.server = f"https://{LOOPBACK}:{self.port}"
        self.tokens = {user: secrets.token_hex(24) for user in USERS}
        self.kubeconfig = self.kubeconfig_file("admin")
        self.audit_log = folder / "audit.log"
        self.processes: dict[str, Process] = {}
        self._shared = shared
        self._ca_file = write_private(folder / "ca.crt", self.authority.certificate)
        signer = self.authority.issue_client("service-accounts")
        self._signer_certificate, self._signer_key = write_pair(folder, signer, "service-accounts")
        self.client = self.client_for("admin")

    @property
    def pids(self) -> dict[str, int]:
        """By program. etcd is not here, because it belongs to the whole sandbox."""
        return {program: process.pid for program, process in self.processes.items()}

    def client_for(self, user: str) -> Client:
        return Client(Endpoint(self.server, Identity(token=self.tokens[user]), self.authority.certificate))

    def context(self, token: str | None = None, server: str | None = None) -> kubeconfig.Context:
        ca = self.authority.certificate
        return kubeconfig.Context(self.name, server or self.server, ca, token or self.tokens["admin"])

    def kubeconfig_for(self, token: str | None = None, server: str | None = None) -> str:
        """The admin's kubeconfig, or one with another token or address."""
        return kubeconfig.render(self.context(token, server))

    def kubeconfig_file(self, user: str) -> Path:
        return write_private(self.folder / f"{user}.kubeconfig", self.kubeconfig_for(self.tokens[user]))

    def run(self, binary: Path, program: str, arguments: list[str], **env: str) -> Process:
        """Starts a program of this cluster, in place of an earlier run of it."""
        if program in self.processes:
            self.processes[program].kill()
        self.processes[program] = self._shared.group.start(
            f"{program} of {self.name}", [binary, *arguments], self.folder / f"{program}.log", env
        )
        return self.processes[program]

    async def start_api_server(self) -> None:
        certificate, key = write_pair(self.folder, self.authority.issue_serving(LOOPBACK, "localhost"))
        users = "".join(f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items())
        arguments = flags(
            bind_address=LOOPBACK,
            secure_port=self.port,
            tls_cert_file=certificate,
            tls_private_key_file=key,
            # A loopback address is refused as an endpoint of the `kubernetes` Service.
            advertise_address=LOOPBACK,
            endpoint_reconciler_type="none",
            service_cluster_ip_range="10.96.0.0/16",
            etcd_prefix=f"/{self.name}",
            # Both need a newer etcd. With them on, Go clients' watches fail in a hot loop.
            feature_gates="WatchList=false,SizeBasedListCostEstimate=false",
            authorization_mode="RBAC",
            client_ca_file=self._ca_file,
            token_auth_file=write_private(self.folder / "tokens.csv", users),
            service_account_issuer="https://kubernetes.default.svc",
            service_account_key_file=self._signer_certificate,
            service_account_signing_key_file=self._signer_key,
            # It would refuse Pods in a new namespace until the default account is there.
            disable_admission_plugins="ServiceAccount",
            audit_policy_file=write_private(self.folder / "audit-policy.yaml", yaml.safe_dump(AUDIT_POLICY)),
            audit_log_path=self.audit_log,
            audit_log_maxsize=10_000,  # In megabytes. Readers of the log should not meet a rotation.
            profiling=False,
        )
        arguments += self._shared.etcd.api_server_flags + self._front_proxy_flags() + self._kubelet_flags()
        process = self.run(self._shared.programs / "kube-apiserver", "kube-apiserver", arguments)
        await process.wait_until("become ready", self._api_server_is_ready)

    async def start_controller_manager(self) -> None:
        program = "kube-controller-manager"
        arguments = flags(
            kubeconfig=self.kubeconfig_file(program),
            controllers=",".join(CONTROLLERS),
            leader_elect=False,
            secure_port=0,
            kube_api_qps=500,
            kube_api_burst=1000,
            root_ca_file=self._ca_file,
            service_account_private_key_file=self._signer_key,
        )
        process = self.run(self._shared.programs / program, program, arguments)
        await process.wait_until("start", lambda: self.client.find(SERVICE_ACCOUNTS, "default", "default"))

    def _kubelet_flags(self) -> list[str]:
        """How the API server reaches the simulated node, for logs."""
        name = "kubelet-client"
        certificate, key = write_pair(self.folder, self.authority.issue_client(name), name)
        return flags(
            kubelet_client_certificate=certificate,
            kubelet_client_key=key,
            kubelet_certificate_authority=self._ca_file,
        )

    def _front_proxy_flags(self) -> list[str]:
        """How the API server vouches for its users to an aggregated API."""
        authority, name = self._shared.front_proxy, "front-proxy-client"
        certificate, key = write_pair(self.folder, authority.issue_client(name), name)
        ca = write_private(self.folder / "front-proxy-ca.crt", authority.certificate)
        return flags(
            proxy_client_cert_file=certificate,
            proxy_client_key_file=key,
            requestheader_client_ca_file=ca,
            requestheader_allowed_names=name,
            requestheader_username_headers="X-Remote-User",
            requestheader_group_headers="X-Remote-Group",
            requestheader_extra_headers_prefix="X-Remote-Extra-",
        )

    async def _api_server_is_ready(self) -> bool:
        self._shared.etcd.process.check_running()
        async with self.client.transport.open("GET", "/readyz", timeout=10):
            return True
