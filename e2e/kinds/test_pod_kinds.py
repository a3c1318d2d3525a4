"""Pods, and what makes Pods. After every test, the harness checks that none ran on the manager."""

from contextlib import suppress

import pytest

from e2e.harness.waiting import eventually
from e2e.kinds.samples import queued, template
from multidispatch.api import names
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import DEPLOYMENTS, PODS, WORKLOADS
from multidispatch.kinds.pods import GATE, LEADERWORKERSET, STATEFULSET
from multidispatch.kube.errors import ConflictError


def pod(world, name="pod", group=None):
    body = queued(world, PODS, name, **template()["spec"])
    if group:
        body["metadata"]["labels"]["kueue.x-k8s.io/pod-group-name"] = "group"
        body["metadata"]["annotations"]["kueue.x-k8s.io/pod-group-total-count"] = str(group)
    return body


def serving(world, resource, **spec):
    pods = template(labels={"app": "web"})
    del pods["spec"]["restartPolicy"]
    return queued(
        world, resource, "web", replicas=2, selector={"matchLabels": {"app": "web"}}, template=pods, **spec
    )


async def running_on(world, count, clusters=None):
    """Waits for just this many running Pods, and returns them by cluster."""

    async def pods():
        found = {
            cluster: await cluster.client.list_all(PODS, world.namespace)
            for cluster in clusters or world.workers
        }
        live = [
            (cluster, pod)
            for cluster, pods in found.items()
            for pod in pods
            if "deletionTimestamp" not in pod["metadata"]
        ]
        assert [pod["status"]["phase"] for _, pod in live] == ["Running"] * count
        return live or True

    return await eventually(pods, f"{count} running Pods")


async def free_evicted_quota(world, workloads):
    """Kueue does this for a replica when its Pods have stopped, but without an operator it has none."""
    for workload in workloads:
        if {"Evicted", "QuotaReserved"} <= true_conditions(workload).keys():
            conditions = [
                one | {"status": "False", "reason": "Pending"} if one["type"] == "QuotaReserved" else one
                for one in workload["status"]["conditions"]
            ]
            status = {key: value for key, value in workload["status"].items() if key != "admission"}
            body = WORKLOADS.new(
                workload["metadata"]["name"], world.namespace, status=status | {"conditions": conditions}
            )
            body["metadata"]["resourceVersion"] = workload["metadata"]["resourceVersion"]
            with suppress(ConflictError):
                await world.manager.client.apply(
                    WORKLOADS, body, manager="kueue-admission", subresource="status"
                )


async def test_a_pod_survives_evictions_on_both_sides_and_its_result_comes_back(world):
    await world.set_up(4, 4)
    job = await world.create(pod(world))
    first = await job.wait_dispatched()
    await job.wait_for(world.manager, "status.phase", "Running")
    assert GATE in dig(await job.local(), "spec.schedulingGates")

    await job.set_active(False)
    await job.wait_without_quota()
    await job.wait_for(world.manager, "status.phase", "Pending")
    await world.wait_clean()
    await job.set_active(True)
    second = await job.wait_dispatched()
    await job.wait_for(world.manager, "status.phase", "Running")
    await job.delete(second)
    await job.wait_for_attempts("EvictedOnManager", "DeletedOnWorker")

    assert await job.wait_dispatched() is first
    await job.end(first)
    assert await job.wait_finished() == "Succeeded"
    assert "Admitted" not in true_conditions(await job.workload())


async def test_a_group_moves_together_and_a_finished_member_stays_finished(world):
    await world.set_up(4, 4)
    members = [await world.create(pod(world, f"member-{number}", group=3)) for number in range(3)]
    [first] = {cluster for cluster, _ in await running_on(world, 3)}
    await members[0].end(first)
    await members[0].wait_for(world.manager, "status.phase", "Succeeded")

    await members[1].delete(first)

    await members[1].wait_for_attempts("DeletedOnWorker")
    [second] = {cluster for cluster, _ in await running_on(world, 2)}
    assert second is not first
    await members[1].end(second, exit_code=1)
    await members[1].wait_for(world.manager, "status.phase", "Failed")
    replacement = await world.create(pod(world, "replacement", group=3))
    for member in (members[2], replacement):
        await member.end(second)
    assert await members[2].wait_finished() == "Succeeded"
    assert members[0].runs() == [first.name]
    await world.wait_clean()


async def test_a_deployments_pods_travel_one_by_one(world):
    await world.set_up(1, 1)
    world.watch_for_leftovers(PODS)
    deployment = await world.create(serving(world, DEPLOYMENTS))

    assert len({cluster for cluster, _ in await running_on(world, 2)}) == 2
    await deployment.wait_for(world.manager, "status.readyReplicas", 2)
    await deployment.edit({"spec": {"replicas": 1}})
    [(worker, remote)] = await running_on(world, 1)

    await worker.client.patch(
        WORKLOADS,
        remote["metadata"]["annotations"][names.PREBUILT_WORKLOAD],
        world.namespace,
        {"spec": {"active": False}},
    )

    async def moved():
        return [cluster for cluster, _ in await running_on(world, 1)] != [worker]

    await eventually(moved)
    await deployment.delete()
    await world.wait_clean()


async def test_a_stateful_set_runs_on_one_worker_which_replaces_its_pods(world):
    await world.set_up(4, 4)
    web = await world.create(
        serving(world, STATEFULSET.resource, serviceName="web", podManagementPolicy="Parallel")
    )
    worker = await web.wait_dispatched()
    [(_, victim), _] = await running_on(world, 2)

    await worker.client.delete(PODS, victim["metadata"]["name"], world.namespace)
    await running_on(world, 2, [worker])
    await web.edit({"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})
    await web.wait_for(worker, "spec.template.metadata.labels.version", "2")
    assert await web.attempts() == []

    await web.set_active(False)
    await web.wait_without_quota()
    await running_on(world, 0)
    await web.set_active(True)
    await running_on(world, 2, [await web.wait_dispatched()])
    await web.delete()
    await world.wait_clean()


@pytest.mark.sandbox
@pytest.mark.usefixtures("frameworks")
async def test_a_leader_worker_sets_replicas_all_go_to_one_worker(world):
    await world.set_up(8, 8)
    group = {"size": 2, "workerTemplate": template(), "restartPolicy": "RecreateGroupOnPodRestart"}
    spec = {
        "replicas": 2,
        "leaderWorkerTemplate": group,
        "startupPolicy": "LeaderCreated",
        "rolloutStrategy": {"type": "RollingUpdate"},
    }
    lws = await world.create(queued(world, LEADERWORKERSET.resource, **spec))

    async def all_on_one(count):
        await free_evicted_quota(world, await lws.workloads())
        clusters = [dig(one, "status.clusterName") for one in await lws.workloads()]
        assert clusters == [clusters and clusters[0]] * count
        assert clusters[0]
        worker = world.worker_named(clusters[0])
        copies = await worker.client.list_all(WORKLOADS, world.namespace)
        assert [dig(one, "metadata.ownerReferences", [{}])[0].get("name") for one in copies] == [
            "job"
        ] * count
        assert dig(await lws.on(worker), "spec.replicas") == count
        return worker

    first = await eventually(lambda: all_on_one(2))
    remote = await lws.on(first)
    assert remote["metadata"]["annotations"]["kueue.x-k8s.io/multikueue-origin-uid"] == lws.uid
    assert GATE["name"] not in str(remote["spec"])
    await lws.edit({"spec": {"replicas": 3}})
    assert await eventually(lambda: all_on_one(3)) is first

    await lws.edit({"spec": {"replicas": 2}})
    assert await eventually(lambda: all_on_one(2)) is first

    async def set_active(replica, active):
        [name] = [
            one["metadata"]["name"]
            for one in await lws.workloads()
            if one["metadata"]["annotations"][names.REPLICA_INDEX] == str(replica)
        ]
        await world.manager.client.patch(WORKLOADS, name, world.namespace, {"spec": {"active": active}})

    async def only_the_first_replica_is_left():
        return len(await first.client.list_all(WORKLOADS, world.namespace)) == 1

    await set_active(1, False)
    await eventually(only_the_first_replica_is_left)
    assert (await lws.on(first))["metadata"]["uid"] == remote["metadata"]["uid"]
    await set_active(1, True)
    assert await eventually(lambda: all_on_one(2)) is first
    await set_active(0, False)
    await world.wait_clean()
    await free_evicted_quota(world, await lws.workloads())
    await set_active(0, True)
    second = await eventually(lambda: all_on_one(2))
    assert second is not first

    await lws.delete(second)

    async def moved():
        return await all_on_one(2) is first

    await eventually(moved)
    await lws.delete()
    await world.wait_clean()


@pytest.mark.sandbox
async def test_with_pod_kinds_off_a_pod_is_rejected_before_anything_runs(world):
    await world.fleet.restart_controller(podKinds=False)
    await world.set_up(4)

    job = await world.create(pod(world))

    assert "podKinds" in await job.wait_for_event("Rejected")
    await job.wait_without_quota()
    assert job.runs() == []
