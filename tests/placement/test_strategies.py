from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multidispatch.api.policy import PolicySpec
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Context, Request
from tests.placement.builders import cluster, place
from tests.properties import examples

START = Request(now=1000, waiting_since=1000)
BEST_FIT = Context(PolicySpec())


def search(context, clusters, request=START, declines=True):
    """Each request at which the offers come to rest, for a job that no worker admits."""
    while True:
        # Answers come at once, so only placement itself can keep this from spinning.
        for _ in range(2 * len(clusters) + 2):
            placement = place(request, context, clusters)
            if set(placement.clusters) == set(request.nominated):
                break
            tried = request.tried | dict.fromkeys(placement.clusters, request.now)
            declined = frozenset(placement.clusters if declines else ())
            request = replace(
                request, nominated=placement.clusters, offered_at=request.now, declined=declined, tried=tried
            )
            yield request
        else:
            pytest.fail(f"the offers keep changing while no time passes: {request}")
        if placement.again_at is None:
            return
        assert placement.again_at > request.now
        request = replace(request, now=placement.again_at)


def fleet_of(*states):
    # Of a blind cluster we cannot know that it preempts, and one that can never admit the job does not.
    return [
        cluster(f"w{index:02}", fit, preempts=preempts and fit not in (Fit.UNKNOWN, Fit.NEVER))
        for index, (fit, preempts) in enumerate(states)
    ]


FLEETS = st.lists(st.tuples(st.sampled_from(Fit), st.booleans()), min_size=1, max_size=7).map(
    lambda states: fleet_of(*states)
)
FORMER = st.frozensets(st.sampled_from(["w00", "w01", "w02"]))


@examples(100)
@given(FLEETS, st.sampled_from(["BestFit", "AllAtOnce", "Incremental"]), FORMER, st.booleans(), st.booleans())
def test_offers_are_safe_and_come_to_rest(clusters, strategy, former, scout, declines):
    context = Context(PolicySpec(strategy=strategy), scout=scout)
    preempting = {one.name for one in clusters if one.estimate.preempts}
    for request in islice(search(context, clusters, replace(START, former_winners=former), declines), 30):
        assert len(set(request.nominated)) == len(request.nominated)
        assert former.isdisjoint(request.nominated) or len(request.nominated) == 1
        assert strategy != "BestFit" or len(preempting.intersection(request.nominated)) <= 1


@examples(100)
@given(FLEETS, st.integers(1, 4), st.booleans())
def test_every_cluster_is_tried_however_wrong_its_estimate(clusters, queues, declines):
    context = Context(PolicySpec(best_fit={"queues": queues}))
    tried = {
        name for one in islice(search(context, clusters, declines=declines), 40) for name in one.nominated
    }
    assert tried == {one.name for one in clusters}


@pytest.mark.parametrize("fit", Fit)
def test_best_fit_tries_a_hundred_clusters_twenty_at_most_at_a_time(fit):
    offers = [one.nominated for one in islice(search(BEST_FIT, fleet_of(*[(fit, False)] * 100)), 110)]
    assert max(map(len, offers)) <= 20
    assert len(set().union(*offers)) == 100


@pytest.mark.parametrize("strategy", ["AllAtOnce", "Incremental"])
def test_twenty_offers_are_not_wasted_on_clusters_that_can_never_admit_the_job(strategy):
    clusters = fleet_of(*[(Fit.NEVER, False)] * 99, (Fit.FULL, False))
    *_, last = search(Context(PolicySpec(strategy=strategy)), clusters)
    assert len(last.nominated) == 20
    assert "w99" in last.nominated


@pytest.mark.parametrize(("declines", "times"), [(False, [1000, 1010]), (True, [1000, 1000])])
def test_best_fit_widens_after_a_no_or_a_silence(declines, times):
    offers = list(search(BEST_FIT, [cluster("a"), cluster("b")], declines=declines))
    assert [one.nominated for one in offers] == [("a",), ("a", "b")]
    assert [one.now for one in offers] == times


def test_on_a_full_fleet_a_job_waits_in_three_queues_and_follows_room():
    context, clusters = replace(BEST_FIT, scout=False), [cluster(name, Fit.FULL) for name in "abcde"]
    [waiting] = search(context, clusters)
    assert waiting.nominated == ("a", "b", "c")
    assert place(waiting, context, [*clusters[:4], cluster("e")]).clusters == ("a", "b", "c", "e")


def test_an_offer_stays_where_others_are_being_evicted_for_it():
    clusters = [cluster("a", Fit.FULL, preempts=True), cluster("b", preempts=True)]
    request = Request(9000, 1000, ("a",), 1000, preempting=frozenset("a"))
    assert place(request, BEST_FIT, clusters).clusters == ("a",)


def test_offers_made_blind_are_cut_to_one_queue_that_preempts():
    clusters = [cluster(name, Fit.FULL, preempts=name != "c") for name in "abc"]
    request = Request(1001, 1000, ("a", "b", "c"), 1000, preempting=frozenset("b"))
    assert place(request, BEST_FIT, clusters).clusters == ("b", "c")


def test_incremental_adds_a_step_each_interval():
    context = Context(PolicySpec(strategy="Incremental", incremental={"step": 2, "interval": "1m"}))
    offers = search(context, [cluster(name) for name in "abcde"])
    assert [(one.now, "".join(one.nominated)) for one in offers] == [
        (1000, "ab"),
        (1060, "abcd"),
        (1120, "abcde"),
    ]


def test_external_nominations_stand_but_unsafe_ones_get_no_offer():
    request = replace(START, nominated=("a", "b", "stranger"), former_winners=frozenset("a"))
    placement = place(request, Context(PolicySpec(strategy="External")), [cluster("a"), cluster("b")])
    assert (placement.clusters, set(placement.barred)) == (request.nominated, {"a", "stranger"})
