"""Telling one cluster from another."""

from multidispatch.api.resources import NAMESPACES
from multidispatch.kube.client import Client


async def cluster_id(client: Client) -> str:
    """A cluster has no name of its own, but this namespace lasts exactly as long as it does."""
    return str((await client.get(NAMESPACES, "kube-system"))["metadata"]["uid"])
