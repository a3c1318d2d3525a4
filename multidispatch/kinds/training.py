"""JobSet, and Kubeflow's kinds."""

from multidispatch.api.objects import dig, put
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds import runtimes
from multidispatch.kinds.base import Kind, Lookup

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
    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        # Kueue injects the manager's flavors through a patch of its own.
        patches = [
            one for one in dig(copy, "spec.runtimePatches", ()) if one["manager"] != "kueue.x-k8s.io/manager"
        ]
        put(copy, "spec.runtimePatches", patches or None)
        return copy

    def obstacle(self, job: Json, on_manager: Lookup, on_worker: Lookup) -> str | None:
        return runtimes.obstacle(job, on_manager, on_worker)


TRAINJOB = TrainJob(
    Resource(runtimes.API_VERSION, "TrainJob", "trainjobs"),
    operator="trainer.kubeflow.org/trainjob-controller",
    active_counts=("status.jobsStatus.*.active",),
    pod_label="jobset.sigs.k8s.io/jobset-name",
    references=runtimes.RESOURCES,
)
