"""From quota on the manager to a recorded winner."""

from dataclasses import replace

import pytest

from multidispatch.api.policy import PolicySpec
from multidispatch.dispatch.decision.late import LATE_CREATE_WINDOW
from multidispatch.dispatch.notes import Notes
from tests.dispatch.builders import (
    ADMITTED,
    CHECK,
    NOW,
    RUN,
    job,
    offer,
    plan_for,
    site,
    steps,
    waiting,
    won_before,
    workload,
)


def test_a_workload_with_quota_is_nominated_before_it_is_offered():
    assert steps(plan_for(waiting(), job())) == ["Nominate"]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_the_same_clusters_in_any_order_cause_no_write(order):
    plan = plan_for(waiting(nominated=order), job(), notes=Notes(offered_at=NOW))
    assert steps(plan) == ["a: Offer", "b: Offer"]


def test_a_cluster_added_to_the_config_is_nominated_too():
    plan = plan_for(waiting(nominated="ab"), job(), site("c"))
    assert set(plan.on_manager[0].clusters) == set("abc")
    assert plan.waiting


OTHER_CHECK = [{"name": name, "state": "Pending", "message": ""} for name in (CHECK, "provisioning")]


@pytest.mark.parametrize(
    "local",
    [
        pytest.param(workload(), id="no quota"),
        pytest.param(workload("QuotaReserved", "Evicted"), id="eviction under way"),
        pytest.param(waiting(spec__active=False), id="deactivated"),
        pytest.param(waiting(state="Retry"), id="Retry is for Kueue to reset"),
        pytest.param(waiting(status__admissionChecks=OTHER_CHECK), id="another check is not Ready"),
    ],
)
def test_nothing_is_nominated(local):
    assert steps(plan_for(local, job())) == []


def test_nominations_that_survived_an_eviction_are_cleared():
    assert steps(plan_for(workload(nominated="a"), job())) == ["ClearPlacement"]


def test_a_job_that_would_run_on_the_manager_is_rejected():
    (action,) = plan_for(waiting(), job(spec__managedBy=None)).on_manager
    assert action.state == "Rejected"
    assert "spec.managedBy" in action.message


def test_offers_stay_open_while_a_workers_own_checks_are_pending():
    sites = site("a", offer("QuotaReserved")), site("b", offer())
    plan = plan_for(waiting(nominated="ab"), job(), *sites)
    assert steps(plan) == ["SetCheck"]
    assert "a: quota is reserved" in plan.on_manager[0].message


def test_the_winner_is_recorded_before_anything_starts():
    plan = plan_for(waiting(nominated="ab"), job(), site("a", offer(*ADMITTED)), site("b", offer()))
    assert steps(plan) == ["SetRecord"]
    assert plan.on_manager[0].record.run == RUN


def test_the_recorded_winner_is_committed_and_its_rivals_withdrawn():
    sites = site("a", offer(*ADMITTED)), site("b", offer(*ADMITTED, metadata__uid="rival"))
    assert steps(plan_for(waiting(nominated="ab", run=RUN), job(), *sites)) == ["Commit", "b: Delete Copy"]


def test_preemption_gates_are_no_reason_to_replace_an_offer():
    local = waiting(nominated="ab", spec__preemptionGates=[{"name": "gate"}])
    assert plan_for(local, job(), site("a", offer()), site("b", offer())).on_workers == {}


@pytest.mark.parametrize(("asked", "ago", "cluster"), [("", 0, "a"), ("b", 1, "b"), ("a", 301, "b")])
def test_a_gate_that_may_be_opening_keeps_the_others_shut_for_one_interval(asked, ago, cluster):
    policy = PolicySpec(strategy="AllAtOnce", orchestratedPreemption={"interval": "5m"})
    sites = [site(name, offer("BlockedOnPreemptionGates", metadata__uid=name)) for name in "ab"]
    notes = Notes(gate=(asked, NOW - ago))
    plan = plan_for(waiting(nominated="ab"), job(), *sites, notes=notes, policy=policy)
    assert [step for step in steps(plan) if ":" in step] == [f"{cluster}: OpenGate"]
    assert plan.on_workers[cluster][0].turn_began == (NOW - ago if ago < 300 else NOW)


@pytest.mark.parametrize(("ago", "nominated"), [(1, {"b"}), (LATE_CREATE_WINDOW + 1, {"a", "b"})])
def test_a_former_winner_is_not_nominated_with_others_while_a_create_may_be_late(ago, nominated):
    plan = plan_for(waiting(attempts=(won_before("a", ago=ago),)), job())
    assert set(plan.on_manager[0].clusters) == nominated


def test_a_former_winner_gets_its_offer_only_once_the_others_are_withdrawn():
    local, notes = waiting(nominated="a", attempts=(won_before("a", ago=1),)), Notes(offered_at=NOW)
    (action,) = plan_for(local, job(), notes=notes).on_manager
    assert action.record.offered_again == "a"
    local = replace(local, record=action.record)
    assert steps(plan_for(local, job(), site("b", offer()), notes=notes)) == ["b: Delete Copy"]
    assert steps(plan_for(local, job(), notes=notes)) == ["a: Offer"]
