"""Clusters, their Secrets and the admission check, as they come, change and go."""

import signal

import pytest

from e2e.harness.waiting import eventually
from multidispatch.api.resources import ADMISSION_CHECKS, EVENTS, MULTIKUEUE_CLUSTERS, SECRETS
from multidispatch.sandbox import queues
from multidispatch.sandbox.kueue import NAMESPACE


async def test_a_bad_secret_is_reported_and_works_once_repaired(world):
    [worker] = await world.set_up(4)
    good = world.fleet.kubeconfig_for(worker)

    await world.manager.client.delete(SECRETS, f"{world.name}-{worker.name}", NAMESPACE)
    await world.wait_cluster(worker, "BadKubeConfig", "does not exist")
    await world.wait_active(ADMISSION_CHECKS, world.name, "NoUsableClusters", containing="[worker-1]")
    job = await world.submit(run_for="0s")
    await world.set_kubeconfig(worker, good.replace("token:", "tokenFile:"))
    await world.wait_cluster(worker, "InsecureKubeConfig", "tokenFile")
    await world.set_kubeconfig(worker, good.replace("token: ", "token: wrong"))
    await world.wait_cluster(worker, "ClientConnectionFailed", "401")
    await world.set_kubeconfig(worker, good)

    assert (await world.wait_cluster(worker, "Active"))["message"] == "Connected"
    assert await job.wait_finished() == "Succeeded"


async def test_a_cluster_added_later_takes_a_waiting_job(world):
    await world.set_up(1)
    job = await world.submit(cpu=2)
    await job.wait_for_message("worker-1: ")
    big = world.workers[1]

    await world.list_clusters("worker-1", "worker-2")
    await world.wait_active(
        ADMISSION_CHECKS, world.name, "SomeActiveClusters", containing="Missing clusters: [worker-2]"
    )
    await world.add_queue(big, 2)
    await world.join(big)

    assert await job.wait_running() is big
    await world.wait_active(ADMISSION_CHECKS, world.name, "Active")


async def test_a_run_carries_on_when_its_cluster_leaves_the_config(world):
    await world.set_up(4, 4)
    job = await world.submit()
    worker = await job.wait_running()
    other = next(one.name for one in world.workers[:2] if one is not worker)

    await world.list_clusters(other)
    later = await world.submit("later")
    assert (await later.wait_running()).name == other
    await job.end(worker)

    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [worker.name]


async def test_two_names_for_one_worker_do_not_fight_over_its_jobs(world):
    [worker] = await world.set_up(4)
    await world.apply(world.manager, queues.multikueue_cluster("alias", f"{world.name}-{worker.name}"))
    await world.wait_active(MULTIKUEUE_CLUSTERS, "alias", "Active")
    await world.list_clusters(worker.name, "alias")

    job = await world.submit(run_for="1s")

    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [worker.name]


async def test_a_check_without_its_config_is_bad(world):
    await world.apply(world.manager, queues.admission_check(world.name, "nowhere"))

    await world.wait_active(ADMISSION_CHECKS, world.name, "BadConfig", containing="nowhere does not exist")


async def test_queues_that_misuse_the_check_are_reported(world):
    await world.set_up(4)
    second = f"{world.name}-second"
    await world.apply(world.manager, queues.admission_check(second, world.name))
    await world.add_queue(world.manager, 4, checks=[world.name, second])
    await world.wait_active(ADMISSION_CHECKS, world.name, "Active", containing="several checks that dispatch")

    queue = queues.cluster_queue(f"{world.name}-manager", "spot", {"cpu": 4}, checks=[world.name])
    flavors = queue["spec"]["resourceGroups"][0]["flavors"]
    flavors.append(flavors[0] | {"name": "reserved"})
    queue["spec"]["admissionChecksStrategy"]["admissionChecks"][0]["onFlavors"] = ["spot"]
    await world.apply(world.manager, queue)

    await world.wait_active(
        ADMISSION_CHECKS, world.name, "Active", containing="jobs given reserved would never"
    )
    fields = f"involvedObject.name={world.name}-manager,reason=Misconfigured"
    await eventually(lambda: world.manager.client.list_all(EVENTS, "default", fields=fields))


@pytest.mark.sandbox
async def test_probes_metrics_and_a_clean_stop(world):
    await world.set_up(4)
    await (await world.submit(run_for="0s")).wait_finished()
    controller = world.controller

    assert await controller.get("/healthz") == await controller.get("/readyz") == (200, "ok\n")
    queue = {"cluster_queue": f"{world.name}-manager", "cluster": "worker-1", "replica_role": "standalone"}
    assert await controller.metric("multikueue_workloads_dispatched_total", **queue) == 1
    assert await controller.metric("multikueue_workloads_admitted_total", **queue) == 1
    await world.wait_clean()
    controller.signal(signal.SIGTERM)
    assert await controller.exit_status() == 0


async def test_a_run_carries_on_when_its_cluster_is_renamed(world):
    [worker] = await world.set_up(4)
    job = await world.submit()
    await job.wait_running()

    await world.manager.client.delete(MULTIKUEUE_CLUSTERS, worker.name)
    await world.apply(world.manager, queues.multikueue_cluster("renamed", f"{world.name}-{worker.name}"))
    await world.wait_active(MULTIKUEUE_CLUSTERS, "renamed", "Active")
    await job.end(worker)

    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [worker.name]
