"""The one etcd that all clusters of a sandbox share, each under its own prefix."""

import platform
from pathlib import Path

from multidispatch.kube.certificates import Authority
from multidispatch.sandbox.files import empty_folder, write_pair, write_private
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.processes import ProcessGroup, flags


class Etcd:
    """Starts on creation. It holds every Secret, so it asks for a certificate even on loopback."""

    def __init__(self, folder: Path, programs: Path, group: ProcessGroup) -> None:
        authority = Authority.create("etcd")
        ca = write_private(empty_folder(folder) / "ca.crt", authority.certificate)
        certificate, key = write_pair(folder, authority.issue_serving(LOOPBACK))
        client_certificate, client_key = write_pair(folder, authority.issue_client("apiserver"), "client")
        url, peer_url = (f"https://{LOOPBACK}:{free_port()}" for _ in range(2))
        self.api_server_flags = flags(
            etcd_servers=url, etcd_cafile=ca, etcd_certfile=client_certificate, etcd_keyfile=client_key
        )
        arguments = flags(
            data_dir=folder / "data",
            listen_client_urls=url,
            advertise_client_urls=url,
            listen_peer_urls=peer_url,
            initial_advertise_peer_urls=peer_url,
            initial_cluster=f"default={peer_url}",
            cert_file=certificate,
            key_file=key,
            trusted_ca_file=ca,
            client_cert_auth=True,
            peer_cert_file=certificate,
            peer_key_file=key,
            peer_trusted_ca_file=ca,
            peer_client_cert_auth=True,
            enable_grpc_gateway=False,
            unsafe_no_fsync=True,
            logger="zap",
            log_level="error",
        )
        # This etcd runs on ARM only when told to.
        env = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() in ("arm64", "aarch64") else {}
        self.process = group.start("etcd", [programs / "etcd", *arguments], folder / "etcd.log", env)
