"""The aggregated API for logs: its names, its permissions, and what a caller may ask of it."""

from pydantic import Field

from multidispatch.api import names
from multidispatch.api.model import StrictModel
from multidispatch.api.permissions import Feature, Permission, Scope
from multidispatch.api.resources import (
    CLUSTER_PROFILES,
    DEPLOYMENTS,
    MULTIKUEUE_CLUSTERS,
    PODS,
    SECRETS,
    WORKLOADS,
    Json,
    Resource,
)

GROUP = f"logs.{names.GROUP}"
VERSION = "v1alpha1"
RUNS = Resource(f"{GROUP}/{VERSION}", "Run", "runs")
"""Named like its Workload. A second resource called `workloads` would make kubectl's short form ambiguous."""
SUBRESOURCE = "log"
"""One of the few names that the API server exempts from its 60 s limit on a request."""

API_SERVICES = Resource("apiregistration.k8s.io/v1", "APIService", "apiservices")
API_SERVICE = f"{VERSION}.{GROUP}"
AUTHENTICATION = "extension-apiserver-authentication"
"""The ConfigMap in kube-system that describes the front proxy."""
ACCESS_REVIEWS = Resource("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews")
OWNERS = (
    DEPLOYMENTS,
    Resource("apps/v1", "ReplicaSet", "replicasets"),
    Resource("apps/v1", "StatefulSet", "statefulsets"),
)
"""What may stand between a job and its Pods, besides other kinds of job."""

PERMISSIONS = tuple(
    one._replace(feature=Feature.LOGS)
    for one in (
        Permission(Scope.MANAGER, "create", ACCESS_REVIEWS),
        Permission(Scope.MANAGER, "get", WORKLOADS),
        Permission(Scope.MANAGER, "get", MULTIKUEUE_CLUSTERS),
        Permission(Scope.OWN_NAMESPACE, "get", SECRETS),
        Permission(Scope.OWN_NAMESPACE, "get", CLUSTER_PROFILES),
        Permission(Scope.WORKER_NAMESPACES, "get list", PODS),
        Permission(Scope.WORKER_NAMESPACES, "get", PODS, "log"),
        *(Permission(Scope.WORKER_NAMESPACES, "get", owner) for owner in OWNERS),
    )
)
"""For `server.logs`. They are here so that they can be gathered with the controller's."""


class LogOptions(StrictModel):
    """The query string. Those of a Pod's log mean the same here."""

    pod: str | None = None
    container: str | None = None
    prefix: bool = True
    follow: bool = False
    timestamps: bool = False
    tail_lines: int | None = Field(None, ge=0, lt=2**63)
    since_seconds: int | None = Field(None, ge=1, lt=2**31)

    def query(self) -> dict[str, str]:
        given = self.model_dump(by_alias=True, exclude_defaults=True)
        return {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in given.items()
        }

    def for_container(self, name: str) -> "LogOptions":
        """What to ask of the worker's API server."""
        return self.model_copy(update={"container": name, "pod": None, "prefix": True})


def api_service(service: str, namespace: str, port: int) -> Json:
    """Without its `caBundle`."""
    spec = {
        "group": GROUP,
        "version": VERSION,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"name": service, "namespace": namespace, "port": port},
    }
    return API_SERVICES.new(API_SERVICE, spec=spec)
