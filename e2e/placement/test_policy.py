"""What a DispatchPolicy holds."""

import pytest

from multidispatch.api.objects import true_conditions
from multidispatch.api.resources import DISPATCH_POLICIES, NAMESPACES
from multidispatch.kube.errors import ApiError

INVALID = [
    ({"strategy": "Fastest"}, 'supported values: "BestFit"'),
    ({"deadline": "5 minutes"}, "must be a duration with units"),
    ({"retainFinished": "-1h"}, "must be a duration with units"),
    ({"incremental": {"interval": "10ms"}}, "at least 1s"),
    ({"incremental": {"step": 21}}, "less than or equal to 20"),
    ({"workerLost": {"policy": "Ignore"}}, 'supported values: "Retry", "Wait"'),
    ({"tiers": [{"name": "a"}, {"name": "a"}]}, "each tier needs a name of its own"),
    ({"tiers": [{"name": "a", "after": "1h"}], "deadline": "1m"}, "deadline must be longer"),
    ({"tiers": [{"name": "a"}], "strategy": "External"}, "no effect with the External strategy"),
    ({"clusterSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}, "In and NotIn need values"),
    ({"access": [{"namespaces": {}}]}, "clusters: Required value"),
    ({"follow": {"namespace": {}}}, "clusterQueue: Required value"),
]


async def test_the_api_server_refuses_each_invalid_policy_and_fills_in_defaults(world):
    for spec, words in INVALID:
        with pytest.raises(ApiError, match=words):
            await world.manager.client.create(DISPATCH_POLICIES, DISPATCH_POLICIES.new(world.name, spec=spec))

    await world.apply(world.manager, DISPATCH_POLICIES.new(world.name))

    await world.wait_active(DISPATCH_POLICIES, world.name, "ConfigNotFound")
    spec = (await world.manager.client.get(DISPATCH_POLICIES, world.name))["spec"]
    assert (spec["strategy"], spec["bestFit"]["widenAfter"]) == ("BestFit", "10s")


async def test_a_selector_adds_clusters_and_tiers_order_them(world):
    on_demand, reserved = await world.set_up(4, 1)
    await world.list_clusters(on_demand.name)
    await world.label(reserved, billing="reserved")
    selector = {"matchLabels": {"billing": "reserved"}}
    tiers = [{"name": "reserved", "clusters": {"selector": selector}}, {"name": "on-demand", "after": "1h"}]
    await world.set_policy(clusterSelector=selector, tiers=tiers)

    assert await (await world.submit("first")).wait_running() is reserved
    second = await world.submit("second")
    await second.wait_for_message("worker-1: tier on-demand is used only after a wait of 1h")
    await world.set_policy(clusterSelector=selector, tiers=[tiers[0], tiers[1] | {"after": "5s"}])

    assert await second.wait_running() is on_demand
    assert (await world.manager.client.get(DISPATCH_POLICIES, world.name))["status"]["clusters"] == 2


async def test_a_namespace_uses_only_the_clusters_it_is_allowed(world):
    _, allowed = await world.set_up(4, 4)
    rule = {
        "namespaces": {"selector": {"matchLabels": {"team": "vision"}}},
        "clusters": {"names": [allowed.name]},
    }
    await world.set_policy(access=[rule])
    job = await world.submit(annotations={"multidispatch.dev/prefer-clusters": "worker-1"})
    await job.wait_for_message("worker-1, worker-2: the policy does not let this namespace use it")

    await world.manager.client.patch(
        NAMESPACES, world.namespace, "", {"metadata": {"labels": {"team": "vision"}}}
    )

    assert await job.wait_running() is allowed


async def test_a_job_that_no_cluster_takes_is_rejected_at_the_deadline_with_the_reasons(world):
    await world.set_up(1)
    await world.set_policy(deadline="2s")
    job = await world.submit(cpu=2)

    message = await job.wait_for_event("Rejected")

    assert "No cluster took the job within 2s." in message
    assert "worker-1: " in message
    assert "insufficient quota for cpu" in message
    await job.wait_without_quota()
    await world.wait_clean()


async def test_a_finished_job_is_retained_without_quota(world):
    [worker] = await world.set_up(1, manager_cpu=1)
    await world.set_policy(retainFinished="1h")
    first = await world.submit("first", run_for="0s")
    await first.wait_finished()

    assert await (await world.submit("second", run_for="0s")).wait_finished() == "Succeeded"
    assert "Complete" in true_conditions(await first.on(worker))
    await world.set_policy(retainFinished="2s")
    await world.wait_clean()


@pytest.mark.sandbox
async def test_the_policy_decides_about_a_lost_worker(world):
    await world.set_up(4, 4, proxied=True)
    await world.set_policy(workerLost={"policy": "Wait", "timeout": "1s"})
    job = await world.submit()
    lost = await job.wait_running()
    world.may_overlap = True

    world.proxies[lost.name].cut()
    await job.wait_for_message("The job waits for it")
    await world.set_policy(workerLost={"policy": "Retry", "timeout": "1s"})

    assert await job.wait_running(run=2) is not lost
