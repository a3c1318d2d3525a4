import pytest

from multidispatch.api.objects import JobKey, dig, put
from multidispatch.kinds.base import Result
from multidispatch.kinds.pods import GATE, LEADERWORKERSET, POD, POD_BASED, STATEFULSET

WORKLOAD = {"spec": {"podSets": []}}
THEIRS = {"name": "example.com/theirs"}
GATED = {"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}


def job_of(kind, *gates):
    job = {"metadata": {"name": "web", "namespace": "team", "uid": "uid"}}
    for path in kind.pod_specs:
        put(job, f"{path}.schedulingGates", list(gates))
    return job


@pytest.mark.parametrize("kind", POD_BASED, ids=lambda kind: kind.name)
def test_our_gate_holds_pods_on_the_manager_and_only_there(kind):
    bare, claimed = job_of(kind, THEIRS), job_of(kind, THEIRS, GATE)
    assert GATE["name"] in kind.problem(bare)
    assert kind.claim(bare) == {"spec": claimed["spec"]}
    assert (kind.problem(claimed), kind.claim(claimed)) == (None, {})
    assert kind.copy(claimed, WORKLOAD)["spec"] == bare["spec"]


def test_no_leader_template_is_made_up():
    job = {"spec": {"leaderWorkerTemplate": {"workerTemplate": {"spec": {}}}}}
    assert list(dig(LEADERWORKERSET.claim(job), "spec.leaderWorkerTemplate")) == ["workerTemplate"]


@pytest.mark.parametrize("place", ["labels", "annotations"])
def test_members_of_a_group_share_a_key(place):
    pod = job_of(POD)
    pod["metadata"][place] = {"kueue.x-k8s.io/pod-group-name": "group"}
    assert POD.key(pod) == JobKey.of_pod_group("team", "group") != POD.key(job_of(POD))


def test_a_pods_copy_leaves_out_what_the_worker_computes():
    pod = job_of(POD, GATE)
    pod["spec"] |= {"priorityClassName": "high", "priority": 9, "preemptionPolicy": "Never", "overhead": {}}
    assert POD.copy(pod, WORKLOAD)["spec"] == {"priorityClassName": "high"}


@pytest.mark.parametrize("scheduled", [True, False])
def test_the_managers_autoscaler_never_sees_an_unschedulable_pod(scheduled):
    theirs = {"type": "PodScheduled", "status": str(scheduled)}
    status = POD.mirrored({"status": {"conditions": [GATED]}}, {"status": {"conditions": [theirs]}}, 0)
    assert status["conditions"] == [theirs if scheduled else GATED]


def test_a_pods_phase_is_its_activity_and_its_result():
    pods = [{"status": {"phase": phase}} for phase in ("Pending", "Running", "Succeeded", "Failed")]
    assert list(map(POD.is_active, pods)) == [False, True, False, False]
    assert list(map(POD.result, pods)) == [None, None, Result.SUCCEEDED, Result.FAILED]
    assert not POD.is_active({"status": POD.idle(pods[1], 0)})


def test_a_statefulset_keeps_its_own_status_and_names_its_original():
    job = job_of(STATEFULSET, GATE) | {"status": {"replicas": 1}}
    assert STATEFULSET.mirrored(job, {"status": {"replicas": 3}}, 0) == {"replicas": 1}
    annotations = STATEFULSET.copy(job, WORKLOAD)["metadata"]["annotations"]
    assert annotations == {"kueue.x-k8s.io/multikueue-origin-uid": "uid"}
