"""From a MultiKueueCluster to the endpoint of its worker."""

import base64
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from multidispatch.api.multikueue import ClusterProfile, KubeconfigSecret, MultiKueueCluster
from multidispatch.api.resources import Json
from multidispatch.api.settings import CredentialPlugin, Settings
from multidispatch.kube.documents import MAX_DOCUMENT_BYTES
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.kubeconfig import read_cluster, read_kubeconfig
from multidispatch.kube.plugins import ExecCredentials, describe_cluster

EXEC_EXTENSION = "client.authentication.k8s.io/exec"


class UnusableClusterError(Exception):
    """Carries the reason, as Kueue spells it, for the MultiKueueCluster's Active condition."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def endpoint_of(
    cluster: MultiKueueCluster,
    secret: KubeconfigSecret | None,
    profile: ClusterProfile | None,
    settings: Settings,
) -> Endpoint:
    if cluster.profile:
        return _from_profile(cluster.profile, profile, settings)
    if cluster.location_type == "Path":
        content = _from_file(Path(cluster.location), settings.kubeconfig_dir)
    else:
        content = _from_secret(f"{settings.namespace}/{cluster.location}", secret)
    try:
        return read_kubeconfig(content, partial(_resolve_exec, settings.credential_plugins))
    except CredentialError as error:
        raise UnusableClusterError("InsecureKubeConfig", str(error)) from None


def _from_secret(name: str, secret: KubeconfigSecret | None) -> bytes:
    if secret is None:
        raise UnusableClusterError("BadKubeConfig", f"Secret {name} does not exist; create it")
    if not secret.kubeconfig:
        keys = ", ".join(secret.keys[:10]) or "none"
        message = f"Secret {name} has nothing under the key `kubeconfig`; its keys are: {keys}"
        raise UnusableClusterError("BadKubeConfig", message)
    return base64.b64decode(secret.kubeconfig)


def _from_file(path: Path, folder: Path) -> bytes:
    try:
        real = path.resolve()
        if not path.is_absolute() or not real.is_relative_to(folder.resolve()):
            message = f"{path} is outside {folder}; move it there, or change the kubeconfigDir setting"
        elif not real.is_file():
            message = f"{path} does not exist, or is not a file"
        else:
            with real.open("rb") as file:
                return file.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, RuntimeError, ValueError) as error:
        message = f"{path} cannot be read: {error}"
    raise UnusableClusterError("BadKubeConfig", message)


def _from_profile(name: str, profile: ClusterProfile | None, settings: Settings) -> Endpoint:
    if profile is None:
        message = f"ClusterProfile {settings.namespace}/{name} does not exist; create it"
        raise UnusableClusterError("BadClusterProfile", message)
    providers = {one.name: one.cluster for one in (*profile.credential_providers, *profile.access_providers)}
    plugin = next((plugin for plugin in settings.credential_plugins if plugin.name in providers), None)
    if plugin is None:
        offered = ", ".join(providers) or "none"
        message = f"no provider of ClusterProfile {name} ({offered}) is among the credentialPlugins setting"
        raise UnusableClusterError("BadClusterProfile", message)
    cluster = providers[plugin.name]
    extensions = {one.get("name"): one.get("extension") for one in cluster.get("extensions", ())}
    try:
        return _with_plugin(plugin, read_cluster(cluster), extensions.get(EXEC_EXTENSION))
    except CredentialError as error:
        raise UnusableClusterError("BadRestConfig", str(error)) from None


def _resolve_exec(plugins: tuple[CredentialPlugin, ...], section: Json, endpoint: Endpoint) -> Endpoint:
    """The section only selects one of the admin's plugins. Nothing in it is run."""
    asked = (section.get("command"), section.get("args") or [])
    matching = [one for one in plugins if asked in ((one.name, []), (one.command, list(one.args)))]
    if not matching or section.get("env"):
        raise CredentialError(
            "`exec` is not allowed: it would run a program. Define one under the credentialPlugins setting, "
            "and give its name as `exec.command`, with no `args` or `env`"
        )
    allowed = (one for one in matching if _may_use(one, endpoint.server))
    return _with_plugin(next(allowed, matching[0]), endpoint)


def _with_plugin(plugin: CredentialPlugin, endpoint: Endpoint, config: object = None) -> Endpoint:
    if not _may_use(plugin, endpoint.server):
        raise CredentialError(
            f"{endpoint.server} is not among the `servers` of credential plugin {plugin.name}"
        )
    # Together with a CA of the author's choosing, either could deliver the token to someone else.
    if endpoint.proxy not in (None, plugin.proxy_url) or endpoint.tls_server_name:
        raise CredentialError(
            "`proxy-url` and `tls-server-name` are not allowed with a credential plugin; "
            "for a proxy, set the plugin's proxyUrl"
        )
    command, cluster = (plugin.command, *plugin.args), describe_cluster(endpoint, config)
    credentials = ExecCredentials(command, plugin.env, plugin.api_version, cluster)
    return replace(endpoint, credentials=credentials, proxy=plugin.proxy_url)


def _may_use(plugin: CredentialPlugin, server: str) -> bool:
    url = urlsplit(server)
    for allowed in map(urlsplit, plugin.servers):
        host, pattern = url.hostname or "", allowed.hostname or ""
        same_host = host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern
        # Behind one gateway, the path is what tells two clusters apart.
        if same_host and (url.port or 443, url.path) == (allowed.port or 443, allowed.path.rstrip("/")):
            return True
    return False
