"""Our own access to a cluster: a kubeconfig that the user chose, or the Pod's service account.

Unlike a worker's kubeconfig these are trusted, so they may run programs and read files.
"""

import base64
import os
from dataclasses import dataclass, replace
from pathlib import Path

from multidispatch.kube.documents import DocumentError, parse_document
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.plugins import ExecCredentials, describe_cluster
from multidispatch.kube.transport import Json

POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class OwnConfig:
    endpoint: Endpoint
    namespace: str = "default"


@dataclass
class _TokenFile:
    """Read each time, as it may be rotated."""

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
    """From the given file, else $KUBECONFIG, else our Pod unless a context is named, else ~/.kube/config."""
    listed = [Path(path) for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    try:
        if not (kubeconfig or listed or context) and "KUBERNETES_SERVICE_HOST" in os.environ:
            from multidispatch.kube.library import in_cluster_endpoint

            return OwnConfig(in_cluster_endpoint(), _pod_namespace())
        present = [path for path in listed if path.exists()] or listed or [Path.home() / ".kube/config"]
        return await _from_files([kubeconfig] if kubeconfig else present, context)
    except OSError as error:
        raise CredentialError(f"cannot load the cluster's credentials: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CredentialError("the kubeconfig is malformed; see what `kubectl config view` says") from None


def _pod_namespace() -> str:
    return POD_NAMESPACE.read_text().strip() if POD_NAMESPACE.exists() else "default"


async def _from_files(paths: list[Path], context_name: str | None) -> OwnConfig:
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
    if any(key.startswith("as") and value for key, value in user.items()):
        raise CredentialError("impersonation (`as`) is not supported; use that user's own credentials")
    token = user.get("token", "").strip() or None
    identity = Identity(token, _take(user, "client-certificate"), _take(user, "client-key"))
    endpoint = Endpoint(
        server=cluster["server"].strip(),
        credentials=_TokenFile(Path(user["tokenFile"]), identity)
        if user.get("tokenFile") and not token
        else identity,
        ca=_take(cluster, "certificate-authority"),
        tls_server_name=cluster.get("tls-server-name"),
        proxy=cluster.get("proxy-url"),
        verify=cluster.get("insecure-skip-tls-verify") not in (True, "true"),
    )
    if provider := user.get("auth-provider"):
        from multidispatch.kube.library import provider_credentials

        endpoint = replace(
            endpoint, credentials=await provider_credentials(provider, endpoint.server, identity)
        )
    if plugin := user.get("exec"):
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
