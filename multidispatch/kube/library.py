"""The credentials that kubernetes_asyncio loads for us: a Pod's service account, and auth providers.

Importing the library takes half a second and 40 MB, so this module is imported only when it is needed.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config import ConfigException, load_incluster_config
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from multidispatch.kube.endpoint import Credentials, Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.transport import Json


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


def in_cluster_endpoint() -> Endpoint:
    configuration = Configuration()
    try:
        load_incluster_config(client_configuration=configuration)
    except ConfigException as error:
        raise CredentialError(f"cannot load the Pod's service account: {error}") from None
    ca = Path(str(configuration.ssl_ca_cert)).read_bytes()
    return Endpoint(str(configuration.host), _LibraryCredentials(configuration, Identity()), ca)


async def provider_credentials(provider: Json, server: str, pair: Identity) -> Credentials:
    configuration = Configuration()
    single = {
        "contexts": [{"name": "-", "context": {"cluster": "-", "user": "-"}}],
        "clusters": [{"name": "-", "cluster": {"server": server}}],
        "users": [{"name": "-", "user": {"auth-provider": provider}}],
    }
    try:
        await KubeConfigLoader(single, active_context="-").load_and_set(configuration)
    except ConfigException as error:
        raise CredentialError(f"the kubeconfig's auth-provider failed: {error}") from None
    return _LibraryCredentials(configuration, pair)
