"""What we send to the API servers."""

import pytest

from multidispatch.api import names
from multidispatch.dispatch import bodies
from multidispatch.dispatch.actions import Nominate, Offer, SetCheck
from multidispatch.kinds.batch import JOB
from tests.dispatch.builders import (
    ADMITTED,
    CHECK,
    NOW,
    RUN,
    committed,
    conditions,
    job,
    offer,
    plan_for,
    site,
    waiting,
    workload,
)

KUEUES_FIELDS = {
    "admission": {"clusterQueue": "queue"},
    "requeueState": {"count": 2},
    "accumulatedPastExecutionTimeSeconds": 30,
    "schedulingStats": {"evictions": [{"reason": "Preempted", "count": 1}]},
    "unhealthyNodes": [{"name": "node"}],
    "preemptionGates": [{"name": "gate"}],
    "admissionChecks": [{"name": name, "state": "Ready", "message": ""} for name in ("other", CHECK)],
    "conditions": conditions("QuotaReserved", "Requeued", "PodsReady"),
}


def test_an_apply_repeats_all_that_kueue_owns_and_nothing_else():
    others = {
        "reclaimablePods": [{"name": "main"}],
        "conditions": KUEUES_FIELDS["conditions"] + conditions("Own"),
    }
    body = bodies.admission_status(Nominate(workload(status=KUEUES_FIELDS | others), ("a",)), CHECK, NOW)
    assert body["status"] == KUEUES_FIELDS | {"nominatedClusterNames": ["a"]}
    assert (body["metadata"]["uid"], body["metadata"]["resourceVersion"]) == ("workload", "7")


def test_setting_our_check_leaves_the_others_alone():
    action = SetCheck(workload(status=KUEUES_FIELDS), "Retry", "preempted")
    other, ours = bodies.admission_status(action, CHECK, NOW)["status"]["admissionChecks"]
    assert other == KUEUES_FIELDS["admissionChecks"][0]
    assert (ours["state"], ours["message"]) == ("Retry", "preempted")


@pytest.mark.parametrize(("placed", "expected"), [({"topologyAssignment": {}}, "Ready"), ({}, "Pending")])
def test_a_commit_ends_a_delayed_topology_request_that_the_worker_has_met(placed, expected):
    delayed = [{"name": "main", "delayedTopologyRequest": "Pending"}]
    local = waiting(nominated="ab", run=RUN, status__admission__podSetAssignments=delayed)
    copy = offer(*ADMITTED, status__admission__podSetAssignments=[{"name": "main"} | placed])
    (commit,) = plan_for(local, job(), site("a", copy)).on_manager
    status = bodies.admission_status(commit, CHECK, NOW)["status"]
    assert status["admission"]["podSetAssignments"][0]["delayedTopologyRequest"] == expected
    assert (status["clusterName"], status["nominatedClusterNames"]) == ("a", [])


def test_a_workloads_copy_has_nothing_that_ties_it_to_the_manager():
    local = committed(metadata__labels={names.JOB_UID: "job", "team": "vision"}, spec__preemptionGates=[{}])
    copy = bodies.workload_copy(Offer(local), {"labels": {names.ORIGIN: "us"}})
    labels = {"team": "vision", names.ORIGIN: "us"}
    assert copy["metadata"] == {"name": "job-train", "namespace": "team", "labels": labels, "annotations": {}}
    assert "status" not in copy
    assert "preemptionGates" not in copy["spec"]


@pytest.mark.parametrize(("length", "labelled"), [(63, True), (64, False)])
def test_a_workload_name_too_long_for_a_label_goes_in_the_annotation_only(length, labelled):
    metadata = bodies.job_copy(JOB, job(), committed(metadata__name="w" * length), {})["metadata"]
    assert metadata["annotations"][names.PREBUILT_WORKLOAD] == "w" * length
    assert (names.PREBUILT_WORKLOAD in metadata["labels"]) is labelled
