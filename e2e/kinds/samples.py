"""A small job of each kind, and the statuses that its operator would write."""

from dataclasses import dataclass

from e2e.harness.world import QUEUE
from multidispatch.api import names
from multidispatch.api.resources import Resource
from multidispatch.kinds import runtimes
from multidispatch.kinds.appwrapper import APPWRAPPER
from multidispatch.kinds.ray import RAY_CLUSTER, RAY_JOB, RAY_SERVICE
from multidispatch.kinds.training import JOBSET, KUBEFLOW_JOBS, TRAINJOB

NOW = "2026-01-01T00:00:00Z"


def template(container="main", **metadata):
    containers = [{"name": container, "image": "busybox", "resources": {"requests": {"cpu": "1"}}}]
    return {"metadata": metadata, "spec": {"restartPolicy": "Never", "containers": containers}}


def queued(world, resource, name="job", annotations=None, **spec):
    body = resource.new(name, world.namespace, spec=spec)
    body["metadata"] |= {"labels": {names.QUEUE_NAME: QUEUE}, "annotations": annotations or {}}
    return body


def condition(name):
    return {"type": name, "status": "True", "reason": name, "message": "", "lastTransitionTime": NOW}


@dataclass
class Sample:
    resource: Resource
    spec: dict
    running: dict
    succeeded: dict | None = None
    """None for a kind that runs until it is deleted."""


def ray_cluster(replicas=1):
    group = {"groupName": "Small", "replicas": replicas, "minReplicas": 0, "maxReplicas": 9}
    return {
        "headGroupSpec": {"rayStartParams": {}, "template": template()},
        "workerGroupSpecs": [group | {"rayStartParams": {}, "template": template()}],
    }


def _kubeflow(kind, replica, container):
    specs_field = kind.pod_templates["*"].split(".")[1]
    specs = {replica: {"replicas": 1, "restartPolicy": "Never", "template": template(container)}}
    return Sample(
        kind.resource,
        {specs_field: specs, "runPolicy": {"ttlSecondsAfterFinished": 0}},
        {"replicaStatuses": {replica: {"active": 1}}, "conditions": [condition("Running")]},
        {"replicaStatuses": {replica: {"active": 0, "succeeded": 1}}, "conditions": [condition("Succeeded")]},
    )


TF, PYTORCH, XGBOOST, PADDLE, JAX, MPI = KUBEFLOW_JOBS
JAX_JOB = _kubeflow(JAX, "Worker", "jax")
_WRAPPED = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "wrapped"}, "spec": template()["spec"]}
WITHOUT_OPERATOR = [
    _kubeflow(TF, "Worker", "tensorflow"),
    _kubeflow(PYTORCH, "Master", "pytorch"),
    _kubeflow(XGBOOST, "Master", "xgboost"),
    _kubeflow(PADDLE, "Worker", "paddle"),
    _kubeflow(MPI, "Launcher", "mpi"),
    Sample(
        RAY_JOB.resource,
        {"entrypoint": "true", "shutdownAfterJobFinishes": True, "rayClusterSpec": ray_cluster()},
        {"jobDeploymentStatus": "Running"},
        {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED"},
    ),
    Sample(RAY_CLUSTER.resource, ray_cluster(), {"state": "ready"}),
    Sample(
        RAY_SERVICE.resource,
        {"serveConfigV2": "applications: []", "rayClusterConfig": ray_cluster()},
        {"conditions": [condition("Ready")]},
    ),
    Sample(
        APPWRAPPER.resource,
        {"components": [{"template": _WRAPPED, "podSets": [{"path": "template", "replicas": 1}]}]},
        {"phase": "Running", "conditions": [condition("QuotaReserved")]},
        {"phase": "Succeeded"},
    ),
]


def replicated_job(name="node", container="node", step="trainer", replicas=1):
    labels = {runtimes.STEP_LABEL: step} if step else {}
    job = {"metadata": {"labels": labels}, "spec": {"backoffLimit": 0, "template": template(container)}}
    return {"name": name, "replicas": replicas, "template": job}


def jobset(world, name="job"):
    return queued(
        world, JOBSET.resource, name, replicatedJobs=[replicated_job(step=None)], ttlSecondsAfterFinished=600
    )


def runtime(resource, name, namespace="", jobs=None):
    spec = {"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": jobs or [replicated_job()]}}}
    return resource.new(name, namespace, spec=spec)


def train_job(world, resource=runtimes.CLUSTER_WIDE, name="job"):
    return queued(world, TRAINJOB.resource, name, runtimeRef={"name": world.name, "kind": resource.kind})
