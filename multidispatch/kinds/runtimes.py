"""TrainingRuntimes and ClusterTrainingRuntimes, on which a TrainJob depends."""

from typing import NamedTuple

from multidispatch.api.objects import dig, one_line
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds.base import Lookup

API_VERSION = "trainer.kubeflow.org/v1alpha1"
NAMESPACED = Resource(API_VERSION, "TrainingRuntime", "trainingruntimes")
CLUSTER_WIDE = Resource(API_VERSION, "ClusterTrainingRuntime", "clustertrainingruntimes")
RESOURCES = (NAMESPACED, CLUSTER_WIDE)

STEP_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
CONTAINER_OF_STEP = {
    "trainer": "node",
    "model-initializer": "model-initializer",
    "dataset-initializer": "dataset-initializer",
}
_JOBS = "spec.template.spec.replicatedJobs"
_POD = "template.spec.template.spec"
# What a TrainJob may set, and the field of the trainer's container that it replaces.
_OVERRIDES = {"image": "image", "command": "command", "args": "args", "resourcesPerNode": "resources"}


class FieldError(NamedTuple):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


def validate(runtime: Json) -> list[FieldError]:
    errors = []
    for index, job in enumerate(dig(runtime, _JOBS, ())):
        step, path = _step_of(job), f"{_JOBS}[{index}]"
        if (container := CONTAINER_OF_STEP.get(step)) is None:
            continue
        if (replicas := dig(job, "replicas", 1)) != 1:
            errors.append(FieldError(f"{path}.replicas", f"must be 1 for the {step} step, not {replicas}"))
        if all(one.get("name") != container for one in dig(job, f"{_POD}.containers", ())):
            message = f"the {step} step needs a container named {container!r}"
            errors.append(FieldError(f"{path}.{_POD}.containers", message))
    return errors


def obstacle(job: Json, on_manager: Lookup, on_worker: Lookup) -> str | None:
    """Why the worker's runtime will not do for this TrainJob."""
    name = dig(job, "spec.runtimeRef.name", "")
    resource = NAMESPACED if dig(job, "spec.runtimeRef.kind") == NAMESPACED.kind else CLUSTER_WIDE
    namespace = job["metadata"]["namespace"] if resource is NAMESPACED else ""
    theirs, what = on_worker(resource, name, namespace), f"{resource.kind} {name}"
    if theirs is None:
        return f"{what} does not exist"
    if errors := validate(theirs):
        return one_line(f"{what} is invalid: {'; '.join(map(str, errors))}")
    ours = on_manager(resource, name, namespace)
    if ours is None:
        return None
    wanted, offered = _pod_sets(ours, job), _pod_sets(theirs, job)
    differences = sorted(key for key in wanted.keys() | offered.keys() if wanted.get(key) != offered.get(key))
    return f"{what} differs from the manager's in {', '.join(differences)}" if differences else None


def _step_of(job: Json) -> str:
    return str(dig(job, "template.metadata.labels", {}).get(STEP_LABEL, ""))


def _pod_sets(runtime: Json, train_job: Json) -> Json:
    """What decides the pod sets that Kueue compares, less what the TrainJob overrides anyway."""
    trainer, jobs = dig(train_job, "spec.trainer", {}), dig(runtime, _JOBS, ())
    policy = dict(dig(runtime, "spec.mlPolicy", {}))
    policy["numNodes"] = trainer.get("numNodes") or policy.get("numNodes", 1)
    found = {"mlPolicy": policy, "replicatedJobs": [job.get("name") for job in jobs]}
    for job in jobs:
        name, is_trainer = job.get("name"), _step_of(job) == "trainer"
        found[f"{name}.initContainers"] = dig(job, f"{_POD}.initContainers")
        found[f"{name}.containers"] = [
            _overridden(container, trainer) if is_trainer and container.get("name") == "node" else container
            for container in dig(job, f"{_POD}.containers", ())
        ]
        if not is_trainer:
            found[f"{name}.count"] = dig(job, "replicas", 1) * dig(job, "template.spec.parallelism", 1)
    return found


def _overridden(container: Json, trainer: Json) -> Json:
    return container | {field: trainer[own] for own, field in _OVERRIDES.items() if own in trainer}
