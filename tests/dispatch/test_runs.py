"""Starting the job on the winner, and mirroring it."""

import pytest

from multidispatch.api.record import Reason
from multidispatch.dispatch.decision.mirror import COALESCE
from multidispatch.dispatch.notes import Inspection, Notes
from tests.dispatch.builders import (
    ADMITTED,
    NOW,
    RUNNING,
    adopted,
    committed,
    complete,
    job,
    offer,
    plan_for,
    remote,
    running_on_a,
    site,
    steps,
    waiting,
)


def ending_of(plan):
    return plan.on_manager[0].record.run.ending


def test_the_job_is_created_under_an_admitted_copy_without_an_owner():
    assert steps(plan_for(committed(), job(), site("a", offer(*ADMITTED)))) == ["a: Start"]


def test_a_job_missing_under_an_owned_copy_is_looked_for_and_never_created_again():
    objects = committed(), job(), site("a", adopted(*ADMITTED))
    assert steps(plan_for(*objects)) == ["a: Inspect"]
    plan = plan_for(*objects, notes=Notes(inspection=Inspection("copy", NOW, "its Workload")))
    assert ending_of(plan).reason == Reason.DELETED


@pytest.mark.parametrize(
    ("copies", "reason"),
    [
        ((), Reason.DELETED),
        ((adopted(*ADMITTED, metadata__uid="another"),), Reason.DELETED),
        ((adopted(*ADMITTED, "Evicted"),), Reason.WORKER_EVICTED),
        ((adopted(*ADMITTED, spec__active=False),), Reason.WORKER_EVICTED),
        ((adopted(),), Reason.WORKER_EVICTED),
        ((adopted(*ADMITTED, "Finished/OutOfSync"),), Reason.NOT_STARTED),
        ((adopted(*ADMITTED, "Finished/FailedToStart"),), Reason.NOT_STARTED),
        ((adopted(*ADMITTED, "Finished/OwnerNotFound"),), Reason.DELETED),
    ],
)
def test_what_happens_to_the_copy_is_never_a_result(copies, reason):
    plan = plan_for(committed(), job(), site("a", *copies, remote()))
    assert steps(plan) == ["SetRecord"]
    assert ending_of(plan).reason == reason


def test_a_copy_that_finishes_ahead_of_its_job_waits_for_the_jobs_status():
    sites = site("a", adopted(*ADMITTED, "Finished/Succeeded"), remote(RUNNING))
    assert steps(plan_for(committed(), job(RUNNING), sites)) == []


def test_a_job_that_is_not_adopted_in_time_is_withdrawn():
    objects = committed(), job(), site("a", offer(*ADMITTED), remote(spec__suspend=True), up_for=1000)
    assert plan_for(*objects, notes=Notes(committed_at=NOW - 20)).again_at == NOW + 100
    assert steps(plan_for(*objects)) == ["a: Inspect"]
    plan = plan_for(*objects, notes=Notes(inspection=Inspection("copy", NOW, "the job")))
    assert "did not adopt" in ending_of(plan).message


def test_a_refusal_after_the_commit_ends_the_run_with_the_workers_reason():
    notes = Notes(start_refusal=("copy", "exceeded quota"))
    ending = ending_of(plan_for(committed(), job(), site("a", offer(*ADMITTED)), notes=notes))
    assert (ending.reason, ending.message) == (Reason.REFUSED, "exceeded quota")


def test_a_status_that_is_already_there_is_not_written():
    assert steps(plan_for(committed(), job(RUNNING), running_on_a())) == []


def test_keys_that_vanished_on_the_worker_are_sent_as_null():
    (action,) = plan_for(committed(), job(RUNNING | {"terminating": 1}), running_on_a()).on_manager
    assert action.patch == {"terminating": None}


def test_progress_is_coalesced_and_a_result_is_not():
    notes = Notes(mirrored_at=NOW)
    held = plan_for(committed(), job(RUNNING), running_on_a(RUNNING | {"ready": 1}), notes=notes)
    assert (steps(held), held.again_at) == ([], NOW + COALESCE)
    assert steps(plan_for(committed(), job(RUNNING), running_on_a(complete()), notes=notes)) == ["SetStatus"]


def test_a_returning_workers_result_never_beats_the_recorded_winner():
    stale = site("b", adopted(*ADMITTED, metadata__uid="stale"), remote(complete()))
    assert steps(plan_for(committed(), job(RUNNING), running_on_a(), stale)) == ["b: Delete Job"]


def test_a_job_made_again_under_the_same_name_inherits_nothing():
    plan = plan_for(waiting(), job(), site("a", remote(complete(), source="earlier-job")))
    assert steps(plan) == ["Nominate"]
