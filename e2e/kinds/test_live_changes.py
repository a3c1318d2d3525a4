"""Elastic jobs, priorities and topology."""

import pytest

from e2e.harness.waiting import eventually
from e2e.kinds import samples
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import KUEUE, WORKLOADS, Resource
from multidispatch.kinds.ray import RAY_CLUSTER
from multidispatch.sandbox import queues

ELASTIC = {names.ELASTIC: "true"}
NODES = Resource("v1", "Node", "nodes")


async def test_an_elastic_job_is_resized_in_place_once_the_worker_has_room(world):
    await world.set_up(4, 4)
    job = await world.submit(annotations=ELASTIC, parallelism=3, completions=100)
    worker = await job.wait_running()
    uid = (await job.on(worker))["metadata"]["uid"]

    async def resize(size):
        await job.edit({"spec": {"parallelism": size}})
        await job.wait_for(world.manager, "status.ready", size)

    await resize(2)
    await resize(4)
    await job.edit({"spec": {"parallelism": 9}})
    await job.wait_for_message(f"Waiting to grow on {worker.name}", "insufficient")
    assert dig(await job.on(worker), "spec.parallelism") == 4
    await job.edit({"spec": {"parallelism": 5}})
    await world.add_queue(worker, 5)
    await job.wait_for(world.manager, "status.ready", 5)
    await resize(1)

    assert ((await job.on(worker))["metadata"]["uid"], job.runs()) == (uid, [worker.name])
    assert len(await worker.client.list_all(WORKLOADS, world.namespace)) == 1
    await job.set_active(False)
    await world.wait_clean()
    await job.set_active(True)
    assert await job.wait_running(run=2) is not worker


@pytest.mark.sandbox
@pytest.mark.usefixtures("frameworks")
async def test_an_elastic_ray_cluster_is_resized_in_place(world):
    [worker] = await world.set_up(8)
    cluster = await world.create(
        samples.queued(world, RAY_CLUSTER.resource, annotations=ELASTIC, **samples.ray_cluster())
    )
    await cluster.wait_dispatched()
    await cluster.wait_for(worker, "spec.suspend", False)

    for size in (3, 2):
        groups = dig(await cluster.local(), "spec.workerGroupSpecs")
        await cluster.edit({"spec": {"workerGroupSpecs": [groups[0] | {"replicas": size}]}})

        async def resized(size=size):
            return dig(await cluster.on(worker), "spec.workerGroupSpecs")[0]["replicas"] == size

        await eventually(resized)
    assert await cluster.attempts() == []


async def test_a_priority_change_follows_a_waiting_and_a_running_job(world):
    [worker] = await world.set_up(1)
    low, high = await world.priority_class(10), await world.priority_class(20)
    running = await world.submit("running", labels=low)
    await running.wait_running()
    waiting = await world.submit("waiting", labels=low)
    await eventually(lambda: waiting.copy_on(worker))

    for job in (running, waiting):
        await job.edit({"metadata": {"labels": high}})

        async def raised(job=job):
            return dig(await job.copy_on(worker), "spec.priority") == 20

        await eventually(raised)
    assert running.runs() == [worker.name]


@pytest.mark.sandbox
async def test_a_topology_aware_job_is_placed_by_the_worker(world):
    [worker] = await world.set_up(4)
    for cluster in (world.manager, worker):
        flavor = queues.resource_flavor(f"{world.name}-racks", {"pool": world.name})
        flavor["spec"]["topologyName"] = world.name
        topology = Resource(KUEUE, "Topology", "").new(world.name, spec={"levels": [{"nodeLabel": "rack"}]})
        checks = [world.name] if cluster is world.manager else []
        queue = queues.cluster_queue(
            f"{world.name}-{cluster.name}", f"{world.name}-racks", {"cpu": 4}, checks=checks
        )
        await world.apply(cluster, topology, flavor, queue)
    node = NODES.new(world.name)
    node["metadata"]["labels"] = {"pool": world.name, "rack": "r7"}
    await world.apply(worker, node)
    status = {"allocatable": {"cpu": "4", "pods": "10"}, "conditions": [{"type": "Ready", "status": "True"}]}
    await worker.client.patch(NODES, world.name, "", {"status": status}, subresource="status")
    await worker.client.patch(NODES, world.name, "", {"spec": {"taints": None}})

    job = await world.submit(pod={"kueue.x-k8s.io/podset-required-topology": "rack"})

    await job.wait_running()
    [pod] = await job.pods(worker)
    assert pod["spec"]["nodeSelector"]["rack"] == "r7"
    [assignment] = dig(await job.workload(), "status.admission.podSetAssignments")
    assert assignment["delayedTopologyRequest"] == "Ready"
    await job.set_active(False)
    await job.wait_without_quota()
    assert "admission" not in (await job.workload())["status"]
