"""Our own access to a cluster: a kubeconfig that the user chose, or the Pod's service account.

Unlike a worker's kubeconfig these are trusted, so they get everything that kubectl would allow.
"""

import base64
import os
from dataclasses import dataclass, replace
from pathlib import Path

from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config import ConfigException, load_incluster_config
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from multidispatch.kube.documents import DocumentError, parse_document
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.plugins import ExecCredentials, describe_cluster
from multidispatch.kube.transport import Json

_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class OwnConfig:
    endpoint: Endpoint
    namespace: str = "default"


@dataclass
class _LibraryCredentials:
    """Whatever kubernetes_asyncio loaded. It re-reads a Pod's rotating token by itself."""

    configuration: Configuration
    pair: Identity

    async def current(self) -> Identity:
        header = await self.configuration.get_api_key_with_prefix("BearerToken") or ""
        return replace(self.pair, token=header.strip().partition(" ")[2].strip() or None)

    def rejected(self) -> None:
        """The library renews on a timer."""


@dataclass
class _TokenFile:
    """Read each time, as it may be rotated. The library would read it only once."""

    path: Path
    pair: Identity

    async def current(self) -> Identity:
        try:
            return replace(self.pair, token=self.path.read_text("utf-8-sig", "replace").strip() or None)
        except OSError as error:
            raise CredentialError(f"cannot read {self.path}: {error.strerror}") from None

    def rejected(self) -> None:
        """The next request reads the file anyway."""


async def load_own_config(kubeconfig: Path | None = None, context: str | None = None) -> OwnConfig:
    """From the given file, else $KUBECONFIG, else the Pod we run in, else ~/.kube/config."""
    listed = [Path(path) for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    configuration = Configuration()
    try:
        if not kubeconfig and not listed and "KUBERNETES_SERVICE_HOST" in os.environ:
            load_incluster_config(client_configuration=configuration)
            return OwnConfig(_endpoint(configuration))
        present = [path for path in listed if path.exists()] or listed or [Path.home() / ".kube/config"]
        return await _from_files([kubeconfig] if kubeconfig else present, context, configuration)
    except (ConfigException, OSError) as error:
        raise CredentialError(f"cannot load the cluster's credentials: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CredentialError("the kubeconfig is malformed; see what `kubectl config view` says") from None


async def _from_files(paths: list[Path], context_name: str | None, configuration: Configuration) -> OwnConfig:
    configs = [_read(path) for path in paths]
    name = context_name or next(
        (one["current-context"] for one in configs if one.get("current-context")), None
    )
    context = _first(configs, "context", name)
    cluster, user = (
        _first(configs, "cluster", context["cluster"]),
        _first(configs, "user", context["user"]) if context.get("user") else {},
    )
    if not cluster.get("server", "").strip().startswith(("https://", "http://")):
        raise CredentialError("the kubeconfig's `server` must be a URL that starts with https://")
    if user.get("password") and not (user.keys() - {"username", "password"}):
        raise CredentialError("basic authentication is not supported; use a token or a client certificate")
    user.pop("password", None)  # The library's Basic header would go out as a token.
    if any(key.startswith("as") and value for key, value in user.items()):
        raise CredentialError("impersonation (`as`) is not supported; use that user's own credentials")
    # The library runs a plugin once and without a timeout, so plugins go through our own runner.
    plugin = user.pop("exec", None)
    cluster["insecure-skip-tls-verify"] = cluster.get("insecure-skip-tls-verify") in (True, "true")
    # Inline data would become temporary files, which a killed process leaves behind.
    ca = _take(cluster, "certificate-authority")
    pair = Identity(None, _take(user, "client-certificate"), _take(user, "client-key"))
    single = {
        "contexts": [{"name": "-", "context": {"cluster": "-", "user": "-"}}],
        "clusters": [{"name": "-", "cluster": cluster}],
        "users": [{"name": "-", "user": user}],
    }
    await KubeConfigLoader(single, active_context="-").load_and_set(configuration)
    endpoint = replace(_endpoint(configuration, pair), ca=ca)
    if user.get("tokenFile") and not user.get("token"):
        endpoint = replace(endpoint, credentials=_TokenFile(Path(user["tokenFile"]), pair))
    if plugin:
        credentials = ExecCredentials(
            command=(plugin["command"], *(plugin.get("args") or ())),
            env={variable["name"]: variable["value"] for variable in plugin.get("env") or ()},
            api_version=plugin["apiVersion"],
            cluster=describe_cluster(endpoint),
        )
        endpoint = replace(endpoint, credentials=credentials)
    return OwnConfig(endpoint, context.get("namespace") or "default")


def _read(path: Path) -> Json:
    try:
        config = parse_document(path.read_bytes()) or {}
    except (OSError, DocumentError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CredentialError(f"cannot read {path}: {cause}. Name a kubeconfig with --kubeconfig") from None
    if not isinstance(config, dict):
        raise CredentialError(f"{path} is not a kubeconfig. Name one with --kubeconfig")
    for what in ("cluster", "user"):
        for entry in config.get(f"{what}s") or ():
            section = entry.get(what) or {}
            section |= {key: str(path.parent / section[key]) for key in _FILE_KEYS if section.get(key)}
            if "/" in (plugin := section.get("exec") or {}).get("command", ""):
                plugin["command"] = str(path.parent.absolute() / plugin["command"])
    return config


def _first(configs: list[Json], what: str, name: str | None) -> Json:
    """As in kubectl, the first file that has the name wins."""
    entries = [entry for config in configs for entry in config.get(f"{what}s") or ()]
    for entry in entries:
        if entry["name"] == name:
            return dict(entry.get(what) or {})
    known = ", ".join(entry["name"] for entry in entries) or "none"
    missing = f"no {what} named {name!r}" if name else f"no current {what}"
    raise CredentialError(f"the kubeconfig has {missing}; its {what}s are: {known}")


def _take(section: Json, key: str) -> bytes | None:
    data, path = section.pop(f"{key}-data", None), section.pop(key, None)
    return base64.b64decode(data) if data else Path(path).read_bytes() if path else None


def _endpoint(configuration: Configuration, pair: Identity | None = None) -> Endpoint:
    return Endpoint(
        server=str(configuration.host).strip(),
        credentials=_LibraryCredentials(configuration, pair or Identity()),
        ca=Path(configuration.ssl_ca_cert).read_bytes() if configuration.ssl_ca_cert else None,
        tls_server_name=configuration.tls_server_name,
        proxy=configuration.proxy,
        verify=configuration.verify_ssl,
    )
