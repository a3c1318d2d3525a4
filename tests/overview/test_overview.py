import json

import pytest

from multidispatch.api import names
from multidispatch.api.resources import ADMISSION_CHECKS, WORKER_STATUSES
from multidispatch.dispatch.decision.explain import waiting_for
from multidispatch.overview.advice import advice_for
from multidispatch.overview.checks import SIDE_BY_SIDE, our_checks
from multidispatch.overview.clusters import cluster_row, clusters_seen_in
from multidispatch.overview.explanation import explanation
from multidispatch.overview.jobs import State, job_row
from tests.overview.samples import BY_STATE, FLEET, RESERVED, WAITS, condition, workload


@pytest.mark.parametrize("state", State)
def test_each_state_is_told_from_the_workload_alone(state):
    assert job_row(BY_STATE[state]).state is state


def test_each_clusters_wait_is_read_back_from_the_controllers_message():
    waits = explanation(BY_STATE["Waiting"]).waits
    assert {wait.cluster: wait.reason for wait in waits} == WAITS
    assert [wait.cluster for wait in waits if wait.offered] == ["east"]


def test_a_rejection_is_read_from_kueues_eviction():
    said = waiting_for(WAITS, "No cluster took the job within 1h.")
    message = f'The workload is deactivated due to AdmissionCheck in Rejected state: "dispatch" ({said})'
    explained = explanation(
        workload("late", condition("Evicted", "DeactivatedDueToAdmissionCheck", message), spec__active=False)
    )
    assert (explained.job.state, explained.summary) == ("Rejected", "No cluster took the job within 1h.")
    assert {wait.cluster: wait.reason for wait in explained.waits} == WAITS


def test_another_check_that_holds_the_job_back_is_named():
    raw = workload("train", RESERVED)
    raw["status"]["admissionChecks"].append({"name": "budget", "state": "Pending", "message": "Over budget."})
    assert job_row(raw, {"dispatch"}).message == "Waiting for admission check budget. Over budget."
    assert job_row(raw).message == "Over budget."


def test_the_lines_of_another_checks_message_are_not_taken_for_clusters():
    raw = workload("train", RESERVED)
    other = {"name": "budget", "state": "Pending", "message": "Over budget.\nspent: 12"}
    raw["status"]["admissionChecks"].append(other)
    explained = explanation(raw, checks={"dispatch"})
    assert explained.summary == "Waiting for admission check budget. Over budget. spent: 12"
    assert not explained.waits


def test_a_pod_group_and_an_ownerless_workload_have_names_that_commands_accept():
    group = workload("mpi", metadata__annotations={names.IS_GROUP_WORKLOAD: "true"})
    assert job_row(group).reference == "podgroup/job-mpi"
    assert job_row(workload("bare", metadata__ownerReferences=None)).reference == "workload/job-bare"


def test_other_peoples_text_cannot_act_on_a_terminal():
    text = "\x1b[2J\x9b\u202e\r"
    raw = workload(
        f"a{text}",
        RESERVED,
        check=("Pending", waiting_for({f"b{text}": text})),
        metadata__name="w",
        metadata__uid="u",
    )
    status = WORKER_STATUSES.new("east", status={"health": text, "message": text, "kinds": [text]})
    shown = json.dumps([explanation(raw).as_json(), cluster_row(status).as_json()])
    assert "\\" not in shown


def test_quota_is_summed_by_resource_so_that_borrowing_evens_out():
    cpu, memory = cluster_row(FLEET[0]).quotas
    assert (cpu.used, cpu.free, cpu.share, memory.free) == ("6", "2", 0.75, "20Gi")
    assert cluster_row(WORKER_STATUSES.new("new")).health == "Unknown"


def test_without_worker_status_clusters_are_told_from_the_jobs():
    [east] = clusters_seen_in(map(job_row, BY_STATE.values()))
    assert (east.name, east.health, east.running, east.waiting) == ("east", "Unreachable", 3, 1)


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        (
            "insufficient quota for cpu in flavor a, request > maximum capacity (8 > 4)",
            "Waiting will not help",
        ),
        ("insufficient unused quota for cpu in flavor a, 2 more needed", "Wait for other jobs"),
        ("insufficient unused quota for cpu. Pending the preemption of 1 workload(s)", "making way"),
        ("LocalQueue team/queue does not exist", "create the namespace and its LocalQueue on east"),
        ("RayJob.ray.io is not installed", "operator"),
        ("unreachable: cannot connect", "multidispatch check"),
    ],
)
def test_advice_suits_the_reason(reason, advice):
    assert advice in advice_for(reason, "east")


def test_an_unknown_reason_gets_no_advice():
    assert advice_for("the {moon} is wrong", "east") == ""


def test_side_by_side_kueues_own_check_is_not_ours():
    parameters = {"apiGroup": "kueue.x-k8s.io", "kind": "MultiKueueConfig", "name": "fleet"}
    theirs, ours = (
        ADMISSION_CHECKS.new(name, spec={"controllerName": name, "parameters": parameters})
        for name in (names.MULTIKUEUE, SIDE_BY_SIDE)
    )
    other = ADMISSION_CHECKS.new("budget", spec={"controllerName": "example.com/budget"})
    assert [check.name for check in our_checks([theirs, ours, other])] == [SIDE_BY_SIDE]
    assert [check.name for check in our_checks([theirs, other])] == [names.MULTIKUEUE]
    signed = theirs | {"status": {"conditions": [{"type": "Active", "message": names.SIGNATURE}]}}
    assert [check.name for check in our_checks([signed, ours])] == [names.MULTIKUEUE, SIDE_BY_SIDE]
