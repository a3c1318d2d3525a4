import math
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multidispatch.api.policy import PolicySpec, Strategy
from multidispatch.api.record import Attempt
from multidispatch.api.selectors import Match
from multidispatch.api.wishes import Wishes
from multidispatch.placement.estimate import Fit
from multidispatch.placement.request import Context, JobInfo, Request
from tests.placement.builders import cluster, place
from tests.properties import examples

START = Request(now=1000, waiting_since=1000)
ABC = [cluster("a", load=0.5), cluster("b", load=0.1), cluster("c", load=0.9)]
JOB = JobInfo("Job.batch", "team", "train", {}, {}, {})


@pytest.mark.parametrize(("scoring", "best"), [("ConfigOrder", "a"), ("Spread", "b"), ("Pack", "c")])
def test_scoring_chooses_among_clusters_with_own_quota(scoring, best):
    clusters = [cluster("full", Fit.FULL), cluster("blind", Fit.UNKNOWN), cluster("lent", Fit.BORROWED), *ABC]
    assert place(START, Context(PolicySpec(best_fit={"scoring": scoring})), clusters).clusters == (best,)


def test_a_preference_holds_only_while_that_cluster_has_room():
    context = Context(PolicySpec(), wishes=Wishes(prefer=Match(names=["z"])))
    assert place(START, context, [*ABC, cluster("z", Fit.BORROWED)]).clusters == ("z",)
    assert place(START, context, [*ABC, cluster("z", Fit.FULL)]).clusters == ("a",)


def test_a_later_tier_opens_after_its_wait():
    tiers = [
        {"name": "own", "clusters": {"names": ["z"]}},
        {"name": "rented", "clusters": {"names": ["b"]}, "after": "5m"},
    ]
    context, clusters = Context(PolicySpec(tiers=tiers), scout=False), [*ABC, cluster("z", Fit.FULL)]
    early = place(START, context, clusters)
    assert (early.clusters, early.again_at) == (("z",), 1300)
    assert "only after a wait of 5m" in early.barred["b"]
    assert "none of the policy's tiers" in early.barred["a"]
    assert place(Request(1300, 1000, ("z",), 1000), context, clusters).clusters == ("z", "b")


def test_a_cluster_that_failed_the_job_rests_and_then_comes_last():
    ended = datetime.fromtimestamp(1000, UTC)
    attempts = {"a": Attempt(cluster="a", ended=ended, reason="Refused", message="no", failures=3)}
    resting = place(Request(1001, 1000, attempts=attempts), Context(PolicySpec()), ABC)
    assert (resting.barred, resting.again_at) == ({"a": "no"}, 1008)
    rested = place(Request(1008, 1000, attempts=attempts), Context(PolicySpec(strategy="AllAtOnce")), ABC)
    assert rested.clusters == ("b", "c", "a")


MATCHES = st.none() | st.sets(st.sampled_from("abc"), min_size=1).map(
    lambda names: Match(names=sorted(names))
)


@examples(80)
@given(st.sampled_from(Strategy), MATCHES, MATCHES, MATCHES, st.sampled_from(["team", "guests", "other"]))
def test_wishes_only_narrow_what_access_allows(strategy, require, prefer, exclude, namespace):
    allowed = {"team": ["a", "b"], "guests": ["c"]}
    access = [
        {"namespaces": {"names": [key]}, "clusters": {"names": names}} for key, names in allowed.items()
    ]
    context = Context(
        PolicySpec(strategy=strategy, access=access), namespace, wishes=Wishes(require, prefer, exclude)
    )
    placement = place(Request(1000, 1000, nominated=("a", "b", "c")), context, ABC)
    usable = set(allowed.get(namespace, ())) & set(require.names if require else "abc")
    assert set(placement.clusters) - set(placement.barred) == usable - set(exclude.names if exclude else ())


@pytest.mark.parametrize(
    "plug_in",
    [
        {"filters": (lambda _, one: {"b": None, "c": None}[one.name],)},
        {"scorers": (lambda _, one: "high" if one.name == "a" else 0,)},
        {"scorers": (lambda _, one: math.nan if one.name == "a" else 0,)},
    ],
    ids=["raises", "no number", "NaN"],
)
def test_a_failing_plug_in_bars_only_the_cluster_that_it_fails_on(plug_in):
    placement = place(START, Context(PolicySpec(), job=JOB, **plug_in), ABC)
    assert (placement.clusters, list(placement.barred)) == (("b",), ["a"])
    assert "plug-in failed" in placement.barred["a"]
