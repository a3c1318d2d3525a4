import pytest

from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.kinds.base import Result
from multidispatch.kinds.ray import RAY_CLUSTER, RAY_JOB, RAY_SERVICE


@pytest.mark.parametrize(
    ("deployment", "job", "result"),
    [
        ("Complete", "SUCCEEDED", Result.SUCCEEDED),
        ("Complete", "STOPPED", Result.FAILED),
        ("Failed", "RUNNING", Result.FAILED),
        ("Running", "SUCCEEDED", None),
        ("Retrying", "FAILED", None),
    ],
)
def test_a_rayjob_ends_only_with_its_deployment(deployment, job, result):
    assert RAY_JOB.result({"status": {"jobDeploymentStatus": deployment, "jobStatus": job}}) is result


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        (RAY_JOB, {"jobDeploymentStatus": "Initializing"}),
        (RAY_CLUSTER, {"state": "ready"}),
        (RAY_SERVICE, {"conditions": [{"type": "Ready", "status": "True"}]}),
    ],
)
def test_an_idle_status_frees_the_quota(kind, status):
    assert kind.is_active({"status": status})
    assert not kind.is_active({"status": kind.idle({"status": status}, 0)})
    assert not kind.is_active({})


def test_a_rayjobs_copy_is_as_written_but_cannot_delete_itself():
    group = {"groupName": "GPUs", "template": {"spec": {"nodeSelector": {"pool": "manager"}}}}
    spec = {
        "shutdownAfterJobFinishes": True,
        "deletionStrategy": {},
        "rayClusterSpec": {"workerGroupSpecs": [group]},
    }
    workload = {
        "spec": {"podSets": [{"name": "gpus", "template": {"spec": {"nodeSelector": {"gpu": "h100"}}}}]}
    }
    copy = RAY_JOB.copy({"metadata": {"name": "train", "namespace": "team"}, "spec": spec}, workload)["spec"]
    assert dig(copy["rayClusterSpec"]["workerGroupSpecs"][0], "template.spec.nodeSelector") == {"gpu": "h100"}
    assert (copy["suspend"], copy["shutdownAfterJobFinishes"]) == (True, True)
    assert copy["ttlSecondsAfterFinished"] == 2**31 - 1
    assert "deletionStrategy" not in copy


def test_a_raycluster_is_resized_to_its_quota_in_whole_replicas():
    def cluster(**fields):
        return {"spec": {"workerGroupSpecs": [{"groupName": "TPUs", "numOfHosts": 4, **fields}]}}

    copy = cluster(replicas=1, maxReplicas=1)
    RAY_CLUSTER.resize(copy, cluster(replicas=9, maxReplicas=9), {"head": 1, "tpus": 12})
    assert copy == cluster(replicas=3, maxReplicas=9)


def test_an_elastic_raycluster_may_not_resize_itself():
    job = {"spec": {"managedBy": names.MULTIKUEUE, "enableInTreeAutoscaling": True}}
    assert RAY_CLUSTER.problem(job) is None
    assert "Turn that off" in RAY_CLUSTER.problem(
        job | {"metadata": {"annotations": {names.ELASTIC: "true"}}}
    )
