"""Training runtimes are checked on the manager, and on each worker before an offer."""

import pytest

from e2e.harness.waiting import eventually
from e2e.kinds import samples
from multidispatch.api.resources import VALIDATING_WEBHOOKS
from multidispatch.kinds import runtimes
from multidispatch.kube.errors import ApiError

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("frameworks")]
BROKEN = [
    samples.replicated_job(replicas=2, container="trainer"),
    samples.replicated_job("data", "main", "dataset-initializer"),
    samples.replicated_job("sidekick", "anything", None, replicas=3),
]


async def without_webhooks(world, cluster, prefix):
    """Removes validating webhooks for the rest of the test."""
    for hooks in await cluster.client.list_all(VALIDATING_WEBHOOKS):
        if (name := hooks["metadata"]["name"]).startswith(prefix):
            await cluster.client.delete(VALIDATING_WEBHOOKS, name)
            restored = VALIDATING_WEBHOOKS.new(name, webhooks=hooks["webhooks"])
            world.stack.push_async_callback(cluster.client.apply, VALIDATING_WEBHOOKS, restored)


async def stored(world, cluster, body):
    try:
        await world.apply(cluster, body)
    except ApiError:
        return False
    return True


@pytest.mark.parametrize("resource", runtimes.RESOURCES, ids=lambda resource: resource.kind)
async def test_the_webhook_reports_every_error_but_lets_old_runtimes_be_labelled_and_deleted(world, resource):
    await world.set_up(4)
    client, namespace = world.manager.client, world.namespace if resource is runtimes.NAMESPACED else ""
    await without_webhooks(world, world.manager, "trainer")
    broken = samples.runtime(resource, world.name, namespace, BROKEN)
    world.controller.kill()
    await eventually(lambda: stored(world, world.manager, broken))
    await world.fleet.restart_controller()

    with pytest.raises(ApiError) as refusal:
        await client.create(resource, samples.runtime(resource, "new", namespace, BROKEN))
    for path in (
        "[0].replicas",
        "[0].template.spec.template.spec.containers",
        "[1].template.spec.template.spec",
    ):
        assert f"spec.template.spec.replicatedJobs{path}" in refusal.value.message
    assert "[2]" not in refusal.value.message
    with pytest.raises(ApiError, match="must be 1"):
        await client.patch(resource, world.name, namespace, {"spec": {"mlPolicy": {"numNodes": 2}}})
    await client.patch(resource, world.name, namespace, {"metadata": {"labels": {"team": "vision"}}})
    await client.delete(resource, world.name, namespace)


async def test_a_worker_whose_runtime_is_missing_invalid_or_different_is_skipped(world):
    [worker] = await world.set_up(4)
    good = samples.runtime(runtimes.NAMESPACED, world.name, world.namespace)
    await world.apply(world.manager, good)
    job = await eventually(lambda: world.create_if_accepted(samples.train_job(world, runtimes.NAMESPACED)))
    await job.wait_for_message(f"worker-1: TrainingRuntime {world.name} does not exist")

    await without_webhooks(world, worker, "trainer")
    broken = samples.runtime(runtimes.NAMESPACED, world.name, world.namespace, BROKEN)
    await eventually(lambda: stored(world, worker, broken))
    await job.wait_for_message("is invalid", "replicatedJobs[0].replicas")
    await world.apply(worker, good | {"spec": good["spec"] | {"mlPolicy": {"numNodes": 2}}})
    await job.wait_for_message("differs from the manager's in mlPolicy")
    assert await job.copy_on(worker) is None

    await world.apply(worker, good)
    assert await job.wait_dispatched() is worker
