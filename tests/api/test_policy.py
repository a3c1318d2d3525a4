import pytest

from multidispatch.api.policy import DispatchPolicy, PolicySpec, Strategy


def stored(**fields):
    return DispatchPolicy.of({"metadata": {"name": "fleet"}, **fields})


def test_an_empty_policy_is_best_fit_and_sends_nothing_along():
    policy = stored()
    assert (policy.problem, policy.spec, policy.spec.strategy) == (None, PolicySpec(), Strategy.BEST_FIT)
    assert not any(policy.spec.follow.model_dump().values())


def test_durations_are_read_as_seconds():
    spec = stored(spec={"deadline": "1h30m", "tiers": [{"name": "on-demand", "after": "5m"}]}).spec
    assert (spec.deadline, spec.tiers[0].after) == (5400, 300)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"strategy": "Newer"}, "spec.strategy"),
        ({"acess": []}, "spec.acess"),
        ({"bestFit": {"widenAfter": "0s"}}, "spec.bestFit.widenAfter"),
        ({"bestFit": {"queues": 20}}, "spec.bestFit.queues"),
        ({"access": [{"clusters": {}}]}, "spec.access.0.namespaces"),
        ({"strategy": "External", "tiers": [{"name": "a"}]}, "no effect"),
        ({"tiers": [{"name": "a"}, {"name": "a"}]}, "a name of its own"),
        ({"deadline": "5m", "tiers": [{"name": "a", "after": "5m"}]}, "never used"),
    ],
)
def test_an_unusable_policy_is_kept_with_its_problem(spec, words):
    assert words in stored(spec=spec).problem
