"""JobSet, and Kubeflow's kinds."""

from multidispatch.api import names
from multidispatch.api.objects import dig, put
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds import runtimes
from multidispatch.kinds.base import Kind, Lookup

_OUR_PATCH = f"{names.GROUP}/manager"
_KUEUES_PATCH = "kueue.x-k8s.io/manager"

JOBSET = Kind(
    Resource("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets"),
    operator="jobset.sigs.k8s.io/jobset-controller",
    pod_templates={"*": "spec.replicatedJobs.*.template.spec.template"},
    active_counts=("status.replicatedJobsStatus.*.active",),
    self_deletion=("spec.ttlSecondsAfterFinished",),
    pod_label="jobset.sigs.k8s.io/jobset-name",
)


def _kubeflow(
    kind: str, replica_specs: str, version: str = "v1", operator: str = "training-operator"
) -> Kind:
    return Kind(
        Resource(f"kubeflow.org/{version}", kind, f"{kind.lower()}s"),
        operator=f"kubeflow.org/{operator}",
        managed_by="spec.runPolicy.managedBy",
        suspend="spec.runPolicy.suspend",
        pod_templates={"*": f"spec.{replica_specs}.*.template"},
        active_counts=("status.replicaStatuses.*.active",),
        self_deletion=("spec.runPolicy.ttlSecondsAfterFinished",),
        pod_label="training.kubeflow.org/job-name",
        # Their parameter servers and workers do not exit, and by default are not cleaned up.
        runs_on_when_finished=kind in ("TFJob", "PaddleJob", "MPIJob"),
    )


KUBEFLOW_JOBS = (
    _kubeflow("TFJob", "tfReplicaSpecs"),
    _kubeflow("PyTorchJob", "pytorchReplicaSpecs"),
    _kubeflow("XGBoostJob", "xgbReplicaSpecs"),
    _kubeflow("PaddleJob", "paddleReplicaSpecs"),
    _kubeflow("JAXJob", "jaxReplicaSpecs"),
    _kubeflow("MPIJob", "mpiReplicaSpecs", "v2beta1", "mpi-operator"),
)


class TrainJob(Kind):
    """Trainer's controller ignores `managedBy`: on the manager too it makes a JobSet, and reports its status.

    So we give that JobSet the queue's label, for which our webhook sets its `managedBy` and it never runs.
    And we mirror into it as well, so that Trainer arrives at the same status as we do.
    """

    def claim(self, job: Json) -> Json:
        claim, patches = super().claim(job), dig(job, "spec.runtimePatches", [])
        if all(patch["manager"] != _OUR_PATCH for patch in patches):
            labels = {names.QUEUE_NAME: dig(job, "metadata.labels", {}).get(names.QUEUE_NAME, "")}
            ours = {
                "manager": _OUR_PATCH,
                "trainingRuntimeSpec": {"template": {"metadata": {"labels": labels}}},
            }
            put(claim, "spec.runtimePatches", [*patches, ours])
        return claim

    def problem(self, job: Json) -> str | None:
        unclaimed = (
            "This TrainJob would run on the manager as well, because Trainer ignores managedBy. "
            "Delete it and submit it again with the queue in place and multidispatch's webhook on."
        )
        return super().problem(job) or (unclaimed if self.claim(job) else None)

    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        # Kueue injects the manager's flavors through a patch of its own.
        theirs = [
            one
            for one in dig(copy, "spec.runtimePatches", ())
            if one["manager"] not in (_OUR_PATCH, _KUEUES_PATCH)
        ]
        put(copy, "spec.runtimePatches", theirs or None)
        return copy

    def shadow_status(self, status: Json) -> Json:
        shadow = {"replicatedJobsStatus": status["jobsStatus"]} if "jobsStatus" in status else {}
        ends = {"Complete": "Completed", "Failed": "Failed"}
        if ended := [
            one | {"type": ends[one["type"]]} for one in status.get("conditions") or () if one["type"] in ends
        ]:
            shadow["conditions"] = ended
        return shadow

    def obstacle(self, job: Json, on_manager: Lookup, on_worker: Lookup) -> str | None:
        return runtimes.obstacle(job, on_manager, on_worker)


TRAINJOB = TrainJob(
    Resource(runtimes.API_VERSION, "TrainJob", "trainjobs"),
    operator="trainer.kubeflow.org/trainjob-controller",
    active_counts=("status.jobsStatus.*.active",),
    pod_label="jobset.sigs.k8s.io/jobset-name",
    references=runtimes.RESOURCES,
    shadow=JOBSET.name,
)
