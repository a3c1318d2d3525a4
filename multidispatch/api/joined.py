"""What `join` remembers on a MultiKueueCluster, so that running it again grants the same access."""

from multidispatch.api import names
from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.api.permissions import Feature
from multidispatch.api.record import Stored


class Joined(Stored):
    worker: str = ""
    """The UID of the worker's kube-system, which tells it from any other cluster."""
    server: str = ""
    """Empty unless it differs from the one in the admin's kubeconfig."""
    namespaces: tuple[str, ...] = ()
    """Where the account may write. Empty means everywhere."""
    features: tuple[Feature, ...] = ()
    kinds: tuple[str, ...] = ()
    """Beyond the built-in ones, as Kind.version.group, with /plural if that is irregular."""

    @classmethod
    def of(cls, cluster: MultiKueueCluster | None) -> "Joined":
        return (cluster and cls.decode(cluster.metadata.annotations.get(names.JOINED))) or cls()
