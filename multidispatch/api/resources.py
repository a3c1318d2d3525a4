"""The built-in and Kueue resources that we address."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def new(self, name: str, namespace: str = "", **fields: object) -> Json:
        """The skeleton of an object, with the given top-level fields."""
        metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, **fields}

    def owner(self, name: str, uid: str) -> Json:
        """An entry for another object's `ownerReferences`."""
        return {"apiVersion": self.api_version, "kind": self.kind, "name": name, "uid": uid}


CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps")
EVENTS = Resource("v1", "Event", "events")
NAMESPACES = Resource("v1", "Namespace", "namespaces")
PODS = Resource("v1", "Pod", "pods")
SECRETS = Resource("v1", "Secret", "secrets")
SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts")
NEW_EVENTS = Resource("events.k8s.io/v1", "Event", "events")
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")
DEPLOYMENTS = Resource("apps/v1", "Deployment", "deployments")
JOBS = Resource("batch/v1", "Job", "jobs")
CRDS = Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")
MUTATING_WEBHOOKS = Resource(
    "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"
)
VALIDATING_WEBHOOKS = Resource(
    "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"
)

RBAC = "rbac.authorization.k8s.io"
ROLES = Resource(f"{RBAC}/v1", "Role", "roles")
ROLE_BINDINGS = Resource(f"{RBAC}/v1", "RoleBinding", "rolebindings")
CLUSTER_ROLES = Resource(f"{RBAC}/v1", "ClusterRole", "clusterroles")
CLUSTER_ROLE_BINDINGS = Resource(f"{RBAC}/v1", "ClusterRoleBinding", "clusterrolebindings")

KUEUE = "kueue.x-k8s.io/v1beta2"
ADMISSION_CHECKS = Resource(KUEUE, "AdmissionCheck", "admissionchecks")
CLUSTER_QUEUES = Resource(KUEUE, "ClusterQueue", "clusterqueues")
COHORTS = Resource(KUEUE, "Cohort", "cohorts")
LOCAL_QUEUES = Resource(KUEUE, "LocalQueue", "localqueues")
MULTIKUEUE_CLUSTERS = Resource(KUEUE, "MultiKueueCluster", "multikueueclusters")
MULTIKUEUE_CONFIGS = Resource(KUEUE, "MultiKueueConfig", "multikueueconfigs")
RESOURCE_FLAVORS = Resource(KUEUE, "ResourceFlavor", "resourceflavors")
WORKLOADS = Resource(KUEUE, "Workload", "workloads")

DISPATCH_POLICIES = Resource("multidispatch.dev/v1alpha1", "DispatchPolicy", "dispatchpolicies")
WORKER_STATUSES = Resource("multidispatch.dev/v1alpha1", "WorkerStatus", "workerstatuses")

CLUSTER_PROFILES = Resource("multicluster.x-k8s.io/v1alpha1", "ClusterProfile", "clusterprofiles")
