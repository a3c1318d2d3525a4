"""The Secret by which the controller reaches a worker."""

import base64
import time

import yaml

from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import SECRETS, Json
from multidispatch.cli.errors import CommandError
from multidispatch.fleet.renewal import next_renewal
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.kubeconfig import read_cluster
from multidispatch.kube.tokens import Token


def secret_name(cluster: str) -> str:
    return f"multidispatch-{cluster}"


def was_made_for(cluster: str, secret: Json) -> bool:
    return bool(dig(secret, "metadata.labels", {}).get(names.JOINED_AS) == cluster)


def cluster_section(endpoint: Endpoint, server: str) -> Json:
    """The admin's own way to the worker, without their credentials or their proxy."""
    section: Json = {"server": server or endpoint.server}
    if endpoint.ca:
        section["certificate-authority-data"] = base64.b64encode(endpoint.ca).decode()
    if endpoint.tls_server_name:
        section["tls-server-name"] = endpoint.tls_server_name
    try:
        read_cluster(section | {"insecure-skip-tls-verify": not endpoint.verify})
    except CredentialError as error:
        raise CommandError(f"the controller would refuse this worker's kubeconfig: {error}") from None
    return section


def worker_secret(cluster: str, namespace: str, section: Json, token: Token) -> Json:
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": cluster,
        "contexts": [{"name": cluster, "context": {"cluster": cluster, "user": cluster}}],
        "clusters": [{"name": cluster, "cluster": section}],
        "users": [{"name": cluster, "user": {"token": token.text}}],
    }
    data = {"kubeconfig": base64.b64encode(yaml.safe_dump(kubeconfig).encode()).decode()}
    body = SECRETS.new(secret_name(cluster), namespace, data=data)
    body["metadata"]["labels"] = {names.JOINED_AS: cluster}
    body["metadata"]["annotations"] = {names.RENEW_TOKEN_AT: next_renewal(token, time.time())}
    return body
