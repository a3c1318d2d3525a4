"""The batch Job kind: its copy, and the statuses that the API server must accept."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multidispatch.api import names
from multidispatch.api.objects import dig, timestamp, true_conditions
from multidispatch.kinds.base import Result
from multidispatch.kinds.batch import JOB
from multidispatch.kinds.job import Job
from tests.dispatch.builders import (
    EARLIER,
    NOW,
    RUNNING,
    complete,
    conditions,
    raw_job,
    raw_workload,
)
from tests.model.objects import clone
from tests.model.validation import job_status_errors

LATER = timestamp(NOW - 5)
repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def mirrored(stored, remote, **changes):
    return JOB.mirrored(raw_job(clone(stored), **changes), raw_job(clone(remote)), NOW)


def test_the_copy_is_the_job_as_its_user_wrote_it():
    admitted = raw_job(
        RUNNING,
        metadata__ownerReferences=[{"kind": "CronJob"}],
        metadata__labels={"team": "vision", "batch.kubernetes.io/controller-uid": "job"},
        metadata__annotations={"note": "kept", names.ON_WORKER_LOST: "Wait"},
        spec__ttlSecondsAfterFinished=0,
        spec__selector={"matchLabels": {"batch.kubernetes.io/controller-uid": "job"}},
        spec__template__metadata__labels={"kueue.x-k8s.io/cluster-queue-name": "manager"},
        spec__template__spec__nodeSelector={"flavor": "manager"},
        spec__template__spec__tolerations=[{"key": "spot"}],
    )
    copy = JOB.copy(admitted, raw_workload())
    assert copy["metadata"] == {
        "name": "train",
        "namespace": "team",
        "labels": {"team": "vision"},
        "annotations": {"note": "kept"},
    }
    assert copy["spec"] == {"suspend": True, "template": raw_job()["spec"]["template"] | {"metadata": {}}}
    assert "status" not in copy


def test_a_manual_selector_is_kept_and_still_matches():
    selector = {"matchLabels": {"controller-uid": "chosen"}}
    spec = JOB.copy(raw_job(spec__manualSelector=True, spec__selector=selector), raw_workload())["spec"]
    assert (spec["manualSelector"], spec["selector"]) == (True, selector)
    assert spec["template"]["metadata"]["labels"] == selector["matchLabels"]


@pytest.mark.parametrize(("follow", "completions"), [("true", 8), ("false", 3)])
def test_partial_admission_on_the_manager_is_undone(follow, completions):
    workload = raw_workload()
    workload["spec"]["podSets"][0] |= {"count": 8, "minCount": 2}
    annotations = {"kueue.x-k8s.io/job-completions-equal-parallelism": follow}
    shrunk = raw_job(spec__parallelism=3, spec__completions=3, metadata__annotations=annotations)
    spec = JOB.copy(shrunk, workload)["spec"]
    assert (spec["parallelism"], spec["completions"]) == (8, completions)


@pytest.mark.parametrize(
    ("managed_by", "claimed"),
    [(None, True), ("kubernetes.io/job-controller", True), ("example.com/x", False)],
)
def test_only_a_job_for_the_built_in_controller_is_claimed(managed_by, claimed):
    patch = JOB.claim(raw_job(spec__managedBy=managed_by))
    assert patch == ({"spec": {"managedBy": names.MULTIKUEUE}} if claimed else {})


@pytest.mark.parametrize(
    ("condition", "deleted", "result"),
    [
        ("Complete", None, Result.SUCCEEDED),
        ("Complete", EARLIER, None),  # A Pod may exit with 0 when it is told to stop.
        ("Failed", None, Result.FAILED),
        ("Failed", EARLIER, None),
        ("SuccessCriteriaMet", None, None),
        ("FailureTarget", None, None),
    ],
)
def test_what_counts_as_a_result(condition, deleted, result):
    raw = raw_job({"conditions": conditions(condition)}, metadata__deletionTimestamp=deleted)
    assert Job.of(JOB, raw).result is result


def test_a_later_run_keeps_the_start_time_and_lowers_no_counter():
    stored = {"startTime": EARLIER, "succeeded": 2, "failed": 3}
    assert mirrored(stored, {"startTime": LATER, "active": 1, "failed": 1}) == stored | {"active": 1}


@pytest.mark.parametrize(
    ("almost", "terminal"), [("FailureTarget", "Failed"), ("SuccessCriteriaMet", "Complete")]
)
def test_a_condition_that_cannot_be_withdrawn_waits_for_the_terminal_one(almost, terminal):
    assert mirrored(RUNNING, RUNNING | {"conditions": conditions(almost)}) == RUNNING
    ended = {"startTime": EARLIER, "conditions": conditions(almost, terminal)}
    assert mirrored(RUNNING, ended) == ended


def test_a_worker_whose_clock_is_behind_cannot_complete_before_the_start():
    assert mirrored({"startTime": LATER}, complete())["completionTime"] == LATER


def test_a_suspended_job_gets_the_suspended_condition_and_no_running_status():
    status = mirrored({}, RUNNING, spec__suspend=True)
    assert list(status) == ["conditions"]
    assert list(true_conditions({"status": status})) == ["Suspended"]
    assert mirrored(status, RUNNING, spec__suspend=True) == status


def test_a_suspended_job_is_mirrored_while_kueue_stops_it():
    assert (
        mirrored({}, RUNNING, spec__suspend=True, metadata__annotations={names.STOPPING: "true"}) == RUNNING
    )


def test_a_suspended_job_still_gets_its_result():
    assert mirrored({}, complete(), spec__suspend=True) == complete()


def test_an_idle_job_keeps_its_history_and_is_marked_suspended():
    busy = RUNNING | {"ready": 1, "terminating": 1, "failed": 2, "uncountedTerminatedPods": {"failed": ["x"]}}
    status = JOB.idle(raw_job(busy, spec__suspend=True), NOW)
    assert status.pop("conditions")[0]["type"] == "Suspended"
    assert status == {"startTime": EARLIER, "failed": 2}


@st.composite
def statuses(draw):
    """Any status that a worker's Job controller writes."""
    counts = st.integers(0, 3)
    status = {"startTime": draw(st.sampled_from([EARLIER, LATER]))}
    status |= {name: count for name in ("succeeded", "failed") if (count := draw(counts))}
    endings = [("SuccessCriteriaMet", "Complete"), ("FailureTarget", "Failed")]
    true = draw(st.sampled_from([(), ("Suspended",), ("SuccessCriteriaMet",), ("FailureTarget",), *endings]))
    if true not in endings and (active := draw(counts)):
        status |= {"active": active, "ready": draw(st.integers(0, active))}
    if "Complete" in true:
        status["completionTime"] = status["startTime"]
    return status | ({"conditions": conditions(*true)} if true else {})


@repeatable
@given(st.lists(st.tuples(statuses(), st.booleans()), min_size=1, max_size=6))
def test_any_series_of_runs_is_mirrored_validly_up_to_its_result(looks):
    stored = {}
    for remote, suspended in looks:
        old = raw_job(stored, spec__suspend=suspended)
        stored = mirrored(stored, remote, spec__suspend=suspended)
        assert list(job_status_errors(old, old | {"status": stored})) == []
        assert JOB.result(raw_job(stored)) is JOB.result(raw_job(remote))
        if JOB.result(raw_job(stored)):
            break


@repeatable
@given(statuses(), st.booleans())
def test_mirroring_twice_writes_once(remote, suspended):
    once = mirrored({}, remote, spec__suspend=suspended)
    assert mirrored(once, remote, spec__suspend=suspended) == once


@repeatable
@given(statuses(), st.booleans())
def test_going_idle_is_always_valid(status, suspended):
    old = raw_job(status, spec__suspend=suspended)
    new = old | {"status": JOB.idle(clone(old), NOW)}
    assert list(job_status_errors(old, new)) == []
    assert not dig(new, "status.active")


@pytest.mark.parametrize("completions", [10, 5])
def test_resizing_an_indexed_job_changes_its_completions_only_if_the_user_did(completions):
    copy = raw_job(spec__completionMode="Indexed", spec__completions=10, spec__parallelism=10)

    JOB.resize(copy, raw_job(spec__completions=completions, spec__parallelism=5), {"main": 5})

    assert (copy["spec"]["parallelism"], copy["spec"]["completions"]) == (5, completions)
