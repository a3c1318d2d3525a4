"""KubeRay's kinds."""

from collections.abc import Mapping

from multidispatch.api import names
from multidispatch.api.objects import dig, each, put
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds.base import Kind, Result

_OPERATOR = "ray.io/kuberay-operator"
_POD_LABEL = "ray.io/cluster"
_NEVER = 2**31 - 1


def _templates(cluster: str) -> dict[str, str]:
    return {"head": f"{cluster}.headGroupSpec.template", "*": f"{cluster}.workerGroupSpecs.*.template"}


class RayJob(Kind):
    def is_active(self, job: Json) -> bool:
        return dig(job, "status.jobDeploymentStatus", "") not in ("", "Suspended")

    def idle(self, job: Json, now: float) -> Json:
        return {**job["status"], "jobDeploymentStatus": "Suspended"}

    def result(self, job: Json) -> Result | None:
        if dig(job, "status.jobDeploymentStatus") not in ("Complete", "Failed", "ValidationFailed"):
            return None
        return Result.SUCCEEDED if dig(job, "status.jobStatus") == "SUCCEEDED" else Result.FAILED

    def keep_result(self, job: Json) -> None:
        super().keep_result(job)
        # Kueue insists on shutdownAfterJobFinishes, under which an operator may delete the RayJob itself.
        if dig(job, "spec.shutdownAfterJobFinishes"):
            put(job, "spec.ttlSecondsAfterFinished", _NEVER)


class RayCluster(Kind):
    def problem(self, job: Json) -> str | None:
        elastic = dig(job, "metadata.annotations", {}).get(names.ELASTIC) == "true"
        if elastic and dig(job, "spec.enableInTreeAutoscaling"):
            return (
                "An elastic RayCluster cannot use enableInTreeAutoscaling, which would resize it on the "
                "worker without the manager's quota. Turn that off, and resize it on the manager."
            )
        return super().problem(job)

    def is_active(self, job: Json) -> bool:
        return bool(dig(job, "status.state") == "ready")

    def idle(self, job: Json, now: float) -> Json:
        return {**job["status"], "state": "suspended"}

    def resize(self, copy: Json, job: Json, counts: Mapping[str, int]) -> None:
        wanted = dict(each(job, "spec.workerGroupSpecs.*"))
        for name, group in each(copy, "spec.workerGroupSpecs.*"):
            if name in counts and name in wanted:
                hosts = wanted[name].get("numOfHosts") or 1
                group |= {"replicas": counts[name] // hosts, "numOfHosts": hosts}
                group |= {
                    bound: wanted[name][bound]
                    for bound in ("minReplicas", "maxReplicas")
                    if bound in wanted[name]
                }


RAY_JOB = RayJob(
    Resource("ray.io/v1", "RayJob", "rayjobs"),
    operator=_OPERATOR,
    pod_templates={**_templates("spec.rayClusterSpec"), "submitter": "spec.submitterPodTemplate"},
    self_deletion=("spec.deletionStrategy",),
    pod_label=_POD_LABEL,
    pod_label_value="status.rayClusterName",
    helper_pod_label="batch.kubernetes.io/job-name",  # The submitter, which prints the job's output.
    runs_on_when_finished=True,
)
RAY_CLUSTER = RayCluster(
    Resource("ray.io/v1", "RayCluster", "rayclusters"),
    operator=_OPERATOR,
    pod_templates=_templates("spec"),
    succeeded=(),
    failed=(),
    pod_label=_POD_LABEL,
)
RAY_SERVICE = Kind(
    Resource("ray.io/v1", "RayService", "rayservices"),
    operator=_OPERATOR,
    suspend="spec.rayClusterConfig.suspend",
    pod_templates=_templates("spec.rayClusterConfig"),
    active_condition="Ready",
    succeeded=(),
    failed=(),
    forwarded=("spec.serveConfigV2",),
    pod_label=_POD_LABEL,
    pod_label_value="status.activeServiceStatus.rayClusterName",
)
