"""Kinds that have an operator, through real Kueue and their real CRDs."""

import json
import re

import pytest
import yaml

from e2e.harness.accounts import account, rule
from e2e.harness.waiting import eventually
from e2e.harness.world import QUEUE
from e2e.kinds import samples
from hack.installs import MANIFESTS
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import JOBS
from multidispatch.api.settings import Settings
from multidispatch.kinds import runtimes
from multidispatch.kinds.ray import RAY_JOB, RAY_SERVICE
from multidispatch.kinds.registry import load_kinds

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("frameworks")]
KINDS = {kind.resource: kind for kind in load_kinds(Settings()).values()}


async def go_through_both_evictions(world, job, run):
    """`run` makes the job active on a worker. Returns the worker of the third run."""
    kind = KINDS[job.resource]

    async def started():
        worker = await job.wait_dispatched()

        async def unsuspended():
            return (remote := await job.on(worker)) and not kind.is_suspended(remote) and remote

        async def active():
            return kind.is_active(await job.local())

        remote = json.dumps((await eventually(unsuspended))["spec"])
        assert f'"pool": "{worker.name}"' in remote
        assert '"pool": "manager"' not in remote
        assert json.dumps(names.MULTIKUEUE) not in remote
        assert re.findall(r'ttlSecondsAfterFinished": (\d+)', remote) == [str(2**31 - 1)] * (kind is RAY_JOB)
        await run(worker)
        await eventually(active, "live status")
        return worker

    assert dig(await job.local(), kind.managed_by) == names.MULTIKUEUE
    await started()
    await job.set_active(False)
    await job.wait_without_quota()
    await world.wait_clean()
    await job.set_active(True)
    await job.delete(await started())
    await job.wait_for_attempts("EvictedOnManager", "DeletedOnWorker")
    return await started()


@pytest.mark.parametrize("sample", samples.WITHOUT_OPERATOR, ids=lambda sample: sample.resource.kind)
async def test_with_the_test_as_operator(world, sample):
    quota = {"cpu": 4, "memory": "4Gi"}
    await world.set_up(quota, quota, manager_cpu=quota)
    job = await world.create(samples.queued(world, sample.resource, **sample.spec))

    worker = await go_through_both_evictions(
        world, job, lambda worker: job.edit({"status": sample.running}, worker, "status")
    )

    if sample.succeeded:
        await job.edit({"status": sample.succeeded}, worker, "status")
        assert await job.wait_finished() == "Succeeded"
    else:
        await job.delete()
    await world.wait_clean()


@pytest.mark.parametrize("make", [samples.jobset, samples.train_job])
async def test_under_the_real_controller(world, make):
    workers = await world.set_up(4, 4)
    for cluster in (world.manager, *workers):
        await world.apply(cluster, samples.runtime(runtimes.CLUSTER_WIDE, world.name))
    job = await eventually(lambda: world.create_if_accepted(make(world)))

    worker = await go_through_both_evictions(world, job, lambda worker: eventually(lambda: job.pods(worker)))

    assert not await world.manager.client.list_all(JOBS, world.namespace)
    await job.end(worker, exit_code=1)
    assert await job.wait_finished() == "Failed"
    await world.wait_clean()
    assert KINDS[job.resource].result(await job.local()) == "Failed"

    job = await world.create(make(world, name="next"))
    await job.end(await job.wait_dispatched())
    assert await job.wait_finished() == "Succeeded"


async def test_the_user_is_told_that_kueue_refuses_a_jax_job_on_the_worker(world):
    await world.set_up(4)
    job = await world.create(samples.queued(world, samples.JAX_JOB.resource, **samples.JAX_JOB.spec))

    await job.wait_for_message("worker-1: ", "not supported for", "JAXJob")


async def test_a_ray_services_config_edit_follows_it(world):
    [worker] = await world.set_up(4)
    spec = {"serveConfigV2": "old", "rayClusterConfig": samples.ray_cluster()}
    service = await world.create(samples.queued(world, RAY_SERVICE.resource, **spec))
    await service.wait_dispatched()

    await service.edit({"spec": {"serveConfigV2": "new"}})

    await service.wait_for(worker, "spec.serveConfigV2", "new")
    assert await service.attempts() == []


async def test_a_worker_is_skipped_only_for_the_kinds_it_lacks_or_may_not_use(world):
    full, limited, bare = await world.set_up(4, 4, 4)
    token = await account(world, limited, rule("kueue.x-k8s.io,batch", "*", "*"))
    await world.set_kubeconfig(limited, limited.kubeconfig_for(token))
    await world.list_clusters(limited.name, bare.name)

    jobset = await world.create(samples.jobset(world, "set"))
    await jobset.wait_for_message(
        f"{bare.name}: JobSet.jobset.x-k8s.io is not installed", f"{limited.name}: cannot read jobsets"
    )
    plain = [await world.submit(f"plain-{number}", cpu=4) for number in range(2)]
    assert {await job.wait_running() for job in plain} == {limited, bare}

    await world.list_clusters(limited.name, bare.name, full.name)
    assert await jobset.wait_dispatched() is full


@pytest.mark.parametrize("example", ["jobset", "pytorchjob", "rayjob", "trainjob"])
async def test_an_example_is_dispatched(world, example):
    quota = {"cpu": 100, "memory": "100Gi"}
    [worker] = await world.set_up(quota, manager_cpu=quota)
    [path] = MANIFESTS.glob(f"examples/**/{example}.yaml")
    body = yaml.safe_load(path.read_text())
    if runtime := dig(body, "spec.runtimeRef.name"):
        for cluster in (world.manager, worker):
            await world.apply(cluster, samples.runtime(runtimes.CLUSTER_WIDE, runtime))
    body["metadata"]["namespace"] = world.namespace
    body["metadata"]["labels"][names.QUEUE_NAME] = QUEUE

    job = await eventually(lambda: world.create_if_accepted(body))

    assert await job.wait_dispatched() is worker
