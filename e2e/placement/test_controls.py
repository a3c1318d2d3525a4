"""What users and admins can ask for, and see."""

import pytest

from e2e.harness.waiting import consistently, eventually
from multidispatch.api import names
from multidispatch.api.objects import conditions_of
from multidispatch.api.resources import CLUSTER_QUEUES, JOBS, MULTIKUEUE_CLUSTERS, MULTIKUEUE_CONFIGS
from multidispatch.kube.errors import ApiError
from multidispatch.sandbox import queues
from multidispatch.sandbox.pods import STOP_AFTER


def wish(**wishes):
    return {f"{names.GROUP}/{key.replace('_', '-')}": value for key, value in wishes.items()}


@pytest.mark.three_workers
async def test_annotations_require_prefer_and_exclude_clusters(world):
    first, second, third = await world.set_up(4, 1, 4)
    await world.label(third, zone="eu")
    cases = [
        (wish(require_cluster_selector="zone in (eu, uk)"), third),
        (wish(exclude_clusters="worker-1, worker-2"), third),
        (wish(prefer_clusters="worker-2"), second),
        (wish(prefer_clusters="worker-2"), first),  # The preferred one is full by now.
    ]

    for number, (annotations, expected) in enumerate(cases):
        assert (
            await (await world.submit(f"job-{number}", annotations=annotations)).wait_dispatched() is expected
        )


async def test_a_malformed_annotation_is_refused_or_rejected(world):
    await world.set_up(1)
    with pytest.raises(ApiError, match=r"require-cluster-selector: 'zone ~ eu' is not a selector term"):
        await world.manager.client.create(
            JOBS, world.job(annotations=wish(require_cluster_selector="zone ~ eu"))
        )

    job = await world.submit(cpu=2)
    await job.edit({"metadata": {"annotations": wish(exclude_cluster="worker-1")}})  # No webhook sees this.

    assert "the nearest is multidispatch.dev/exclude-clusters" in await job.wait_for_event("Rejected")


async def test_a_cordon_stops_new_jobs_and_a_drain_moves_the_running_ones(world):
    first, second = await world.set_up(4, 4)
    old = await world.submit("old", pod={STOP_AFTER: "1s"})
    assert await old.wait_running() is first

    await world.annotate(MULTIKUEUE_CLUSTERS, first.name, {names.CORDON: "true"})
    await world.wait_published(first, health="Cordoned", running=1, free="cpu 3/4")
    assert await (await world.submit("new")).wait_running() is second
    assert old.runs() == [first.name]
    await world.annotate(MULTIKUEUE_CLUSTERS, first.name, {names.DRAIN: "true"})

    assert await old.wait_running(run=2) is second
    await old.wait_for_attempts("Drained")
    await world.wait_clean(first)
    assert "Job.batch" in (await world.wait_published(first, health="Draining"))["kinds"]


async def nominal(world):
    queue = await world.manager.client.get(CLUSTER_QUEUES, f"{world.name}-manager")
    return [
        flavor["resources"][0]["nominalQuota"] for flavor in queue["spec"]["resourceGroups"][0]["flavors"]
    ]


async def wait_nominal(world, *amounts):
    async def matches():
        assert await nominal(world) == list(amounts)
        return True

    await eventually(matches)


@pytest.mark.sandbox
async def test_automated_quota_follows_the_workers_but_not_a_short_break(world):
    _, second = await world.set_up("1500m", 4, proxied=True)
    await world.manager.client.patch(
        MULTIKUEUE_CONFIGS, world.name, "", {"spec": {"quotaManagement": "Automated"}}
    )
    await wait_nominal(world, "5500m")

    world.proxies[second.name].cut()
    await world.wait_published(second, health="Unreachable")

    async def unchanged():
        return await nominal(world) == ["5500m"]

    await consistently(unchanged, 2.5)
    await world.set_policy(workerLost={"timeout": "1s"})
    await wait_nominal(world, "1500m")
    queue = await world.manager.client.get(CLUSTER_QUEUES, f"{world.name}-manager")
    assert conditions_of(queue)["MultiKueueManagerQuotaAutomation"]["reason"] == "QuotaAutomated"


async def test_the_policys_switch_automates_quota_flavor_by_flavor(world):
    workers = await world.set_up(2, 3)
    queue = queues.cluster_queue(
        f"{world.name}-manager", f"{world.name}-{workers[0].name}", {"cpu": 9}, checks=[world.name]
    )
    flavors = queue["spec"]["resourceGroups"][0]["flavors"]
    flavors.append(flavors[0] | {"name": f"{world.name}-{workers[1].name}"})
    await world.apply(world.manager, queue)

    await world.set_policy(quotaManagement="Automated")

    await wait_nominal(world, "2", "3")
