"""Evictions, lost workers and cleaning up."""

import pytest

from multidispatch.api import names
from multidispatch.api.objects import timestamp
from multidispatch.api.record import Ending, Reason, Run
from multidispatch.api.settings import OnWorkerLost
from multidispatch.dispatch.notes import Inspection, Notes
from tests.dispatch.builders import (
    ADMITTED,
    EARLIER,
    LOST_TIMEOUT,
    NOTHING_REMAINS,
    NOW,
    RUN,
    RUNNING,
    adopted,
    committed,
    complete,
    evicted,
    job,
    offer,
    plan_for,
    remote,
    running_on_a,
    site,
    steps,
    waiting,
    workload,
)

ENDED = RUN.but(ending=Ending(reason=Reason.WORKER_EVICTED, message="preempted"))
QUIET = {"explained_at": NOW}


def lost_for(seconds):
    return Run.model_validate(RUN.model_dump() | {"lost_since": timestamp(NOW - seconds)})


def gives_up(plan):
    runs = [action.record.run for action in plan.on_manager if hasattr(action, "record")]
    return any(run.ending and run.ending.reason == Reason.LOST for run in runs)


def test_a_result_is_saved_before_an_eviction_is_acted_on():
    assert steps(plan_for(evicted(), job(RUNNING), running_on_a(complete()))) == ["SetStatus"]


def test_stopping_deletes_in_the_foreground_unless_the_job_has_changed():
    (delete,) = plan_for(evicted(), job(RUNNING), running_on_a()).on_workers["a"]
    assert (delete.target.uid, delete.unless_changed, delete.wait_for_pods) == ("remote", True, True)


@pytest.mark.parametrize(
    ("there", "inspection", "status", "expected"),
    [
        ((remote(RUNNING),), None, RUNNING, ["a: Delete Job"]),
        ((remote(RUNNING, metadata__deletionTimestamp=EARLIER),), None, RUNNING, []),
        ((offer(*ADMITTED),), None, RUNNING, ["a: Delete Copy"]),
        ((), None, RUNNING, ["a: Inspect"]),
        ((), Inspection("copy", NOW, "its Pods"), RUNNING, []),
        ((), Inspection("an earlier run", NOW, None), RUNNING, ["a: Inspect"]),
        ((), NOTHING_REMAINS, RUNNING, ["SetStatus"]),
        ((), NOTHING_REMAINS, {}, ["SetRecord"]),
    ],
)
def test_quota_is_freed_only_once_the_run_is_known_to_be_gone(there, inspection, status, expected):
    notes = Notes(inspection=inspection, **QUIET)
    assert steps(plan_for(evicted(), job(status), site("a", *there), notes=notes)) == expected


def test_a_requeued_workload_gets_no_offer_while_its_old_run_is_there():
    assert steps(plan_for(waiting(run=RUN), job(), running_on_a())) == ["a: Delete Job"]


def test_a_run_that_the_worker_ended_asks_kueue_to_retry():
    (action,) = plan_for(committed(run=ENDED), job(RUNNING), running_on_a()).on_manager
    assert (action.state, action.message) == ("Retry", "a: preempted")


def test_a_short_break_disturbs_nothing():
    assert steps(plan_for(committed(), job(RUNNING), running_on_a(down_for=5))) == []


def test_a_longer_break_starts_a_timer_that_outlives_us():
    (action,) = plan_for(committed(), job(RUNNING), running_on_a(down_for=60)).on_manager
    assert action.record.run.lost_since.timestamp() == pytest.approx(NOW - 60, abs=1)


@pytest.mark.parametrize(
    ("run", "down_for", "options", "expected"),
    [
        pytest.param(RUN, LOST_TIMEOUT - 1, {}, False, id="not yet"),
        pytest.param(RUN, LOST_TIMEOUT, {}, True, id="timed out"),
        pytest.param(lost_for(LOST_TIMEOUT), 1, {}, True, id="across a restart"),
        pytest.param(RUN, 9999, {"on_worker_lost": OnWorkerLost.WAIT}, False, id="Wait"),
        pytest.param(lost_for(9999), 9999, {"manager_failed_at": NOW - 5}, False, id="manager outage"),
    ],
)
def test_when_a_lost_worker_is_given_up(run, down_for, options, expected):
    plan = plan_for(committed(run=run), job(RUNNING), running_on_a(down_for=down_for), **options)
    assert gives_up(plan) is expected


@pytest.mark.parametrize(("wish", "expected"), [(" retry", True), ("Wait", False), ("typo", False)])
def test_a_job_may_choose_its_own_policy(wish, expected):
    local = job(RUNNING, metadata__annotations={names.ON_WORKER_LOST: wish})
    assert gives_up(plan_for(committed(), local, running_on_a(down_for=9999))) is expected


@pytest.mark.parametrize(("released", "expected"), [("a", True), ("b", False)])
def test_an_admin_releases_a_waiting_job_by_naming_its_worker(released, expected):
    local = committed(metadata__annotations={names.RELEASE: released})
    plan = plan_for(local, job(RUNNING), running_on_a(down_for=60), on_worker_lost=OnWorkerLost.WAIT)
    assert gives_up(plan) is expected


def test_an_eviction_does_not_free_the_quota_of_a_run_on_a_lost_worker():
    plan = plan_for(evicted(run=lost_for(60)), job(RUNNING), running_on_a(down_for=60), notes=Notes(**QUIET))
    assert steps(plan) == []


def test_a_worker_that_returns_stops_the_timer():
    (action,) = plan_for(committed(run=lost_for(60)), job(RUNNING), running_on_a()).on_manager
    assert action.record.run == RUN


@pytest.mark.parametrize(
    ("there", "expected"),
    [
        pytest.param(running_on_a(complete()), ["a: Delete Job"], id="the copy goes with its job"),
        pytest.param(site("a", remote(complete())), ["a: Delete Job"], id="the copy is gone already"),
        pytest.param(site("a", offer()), ["a: Delete Copy"], id="the copy has no owner"),
        pytest.param(site("a", adopted()), ["a: Delete Copy"], id="the copy lingers"),
        pytest.param(running_on_a(complete(), down_for=1), [], id="unreachable"),
    ],
)
def test_cleaning_up_after_a_result(there, expected):
    assert steps(plan_for(committed(), job(complete()), there)) == expected


@pytest.mark.parametrize(("condemned", "expected"), [((), []), (("job",), ["a: Delete Job"])])
def test_an_orphan_goes_only_once_its_source_is_known_to_be_deleted(condemned, expected):
    assert (
        steps(plan_for(None, None, running_on_a(), notes=Notes(condemned=frozenset(condemned)))) == expected
    )


@pytest.mark.parametrize("reason", ["Succeeded", "Failed"])
def test_deleting_a_finished_job_costs_no_request(reason):
    local = workload(*ADMITTED, f"Finished/{reason}", state="Ready", run=RUN, status__clusterName="a")
    assert steps(plan_for(local, None)) == []
