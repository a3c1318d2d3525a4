"""States that only an admin's action or a restore brings about."""

from multidispatch.api import names
from multidispatch.api.record import Ending
from multidispatch.kinds.batch import JOB
from tests.dispatch.builders import RUN, evicted, job, plan_for, raw_job, running_on_a, steps, workload


def test_a_release_that_comes_while_a_run_is_ending_does_not_keep_it_from_stopping():
    ending = RUN.but(ending=Ending(reason="WorkerLost", message=""))
    released = evicted(run=ending, metadata__annotations={names.RELEASE: "a"})

    assert steps(plan_for(released, job(), running_on_a())) == ["a: Delete Job"]


def test_a_run_that_a_restored_manager_has_not_given_quota_yet_is_spared():
    assert steps(plan_for(workload(), job(), running_on_a())) == []


def test_but_not_one_that_the_manager_has_evicted():
    assert steps(plan_for(workload("Evicted"), job(), running_on_a())) == ["a: Delete Job"]


def test_the_pods_of_a_job_with_a_manual_selector_are_found_by_that_selector():
    manual = raw_job(spec__manualSelector=True, spec__selector={"matchLabels": {"run": "mine"}})

    assert JOB.pod_selector(manual) == {"run": "mine"}
