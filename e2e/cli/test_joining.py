"""From clusters that have only Kueue to a working fleet, and back."""

import base64

import pytest
import yaml

from e2e.harness.commands import Commands
from e2e.harness.waiting import eventually
from e2e.harness.world import QUEUE, resource_of
from multidispatch.api import names, resources
from multidispatch.api.resources import CLUSTER_ROLES, SERVICE_ACCOUNTS
from multidispatch.cli.admin.account import NAMESPACE, Account
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.errors import ApiError, ForbiddenError
from multidispatch.kube.kubeconfig import read_kubeconfig
from multidispatch.kube.tokens import request_token

pytestmark = pytest.mark.sandbox
SECRET = (resources.SECRETS, "multidispatch-worker-1", "kueue-system")


@pytest.fixture
async def admin(world):
    """After `init`. Whatever the commands make is removed again."""
    admin, worker = Commands(world), world.workers[0]
    later = world.stack.push_async_callback
    for cluster in (world.manager, worker):
        for resource in (resources.RESOURCE_FLAVORS, resources.ADMISSION_CHECKS, resources.CLUSTER_QUEUES):
            later(cluster.client.delete, resource, world.name)
        later(cluster.client.delete, resources.LOCAL_QUEUES, QUEUE, world.namespace)
    later(world.manager.client.delete, resources.MULTIKUEUE_CONFIGS, world.name)
    later(world.manager.client.delete, resources.MULTIKUEUE_CLUSTERS, worker.name)
    later(world.manager.client.delete, *SECRET)
    later(Account(worker.name).revoke, worker.client)
    await admin(f"init --name {world.name} --queue {QUEUE} --quota cpu=10 -n {world.namespace}")
    return admin


async def issued(world):
    """The endpoint that the controller has for the worker."""
    secret = await world.manager.client.get(*SECRET)
    return read_kubeconfig(base64.b64decode(secret["data"]["kubeconfig"]), resolve_exec=None)


async def may_create_jobs(world, namespace):
    job = world.job("trial")
    del job["metadata"]["namespace"]
    async with Client(await issued(world)) as client:
        try:
            path = path_of(resources.JOBS, namespace)
            return bool(await client.transport.request("POST", path, query={"dryRun": "All"}, body=job))
        except ForbiddenError:
            return False


async def test_init_join_and_check_lead_to_a_finished_job_and_leave_undoes_the_join(world, admin):
    worker = world.workers[0]
    joined = await admin(f"join worker-1 --config {world.name} --quota cpu=4")
    assert "worker-1 is Active" in joined.err
    checked = await admin(f"check {world.name}")
    assert "⚠ permissions" not in checked.out

    job = await world.submit(run_for="0s")
    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [worker.name]

    staying = await world.submit("staying")
    await staying.wait_running()
    assert "--drain" in (await admin("leave worker-1", status=1)).err
    wrong = await admin("leave worker-1 --drain --worker-context worker-2", status=1)
    assert "not the cluster that joined" in wrong.err
    assert await staying.pods(worker)

    automated = {"spec": {"quotaManagement": "Automated"}}
    await world.manager.client.patch(resources.MULTIKUEUE_CONFIGS, world.name, "", automated)
    assert "cannot keep quotaManagement" in (await admin("leave worker-1 --drain")).err
    assert not await world.leftovers(worker)
    assert not await world.manager.client.find(resources.MULTIKUEUE_CLUSTERS, worker.name)
    assert not await world.manager.client.find(*SECRET)
    assert "spec" not in await world.manager.client.get(resources.MULTIKUEUE_CONFIGS, world.name)
    for resource in (SERVICE_ACCOUNTS, CLUSTER_ROLES):
        assert not await worker.client.list_all(resource, selector=names.JOINED_AS)


async def test_join_takes_over_a_worker_that_was_added_by_hand_but_no_ones_secret(world, admin):
    join, manager = f"join worker-1 --config {world.name}", world.manager.client
    source = {"clusterProfileRef": {"name": "east"}}
    by_hand = resources.MULTIKUEUE_CLUSTERS.new("worker-1", spec={"clusterSource": source})
    await manager.apply(resources.MULTIKUEUE_CLUSTERS, by_hand, manager="kubectl")
    theirs = await manager.create(resources.SECRETS, resources.SECRETS.new(*SECRET[1:], data={"key": "AA=="}))

    assert "was not made by `join`" in (await admin(join, status=1)).err
    assert await manager.get(*SECRET) == theirs

    await manager.delete(*SECRET)
    assert "worker-1 is Active" in (await admin(join)).err


async def test_join_does_not_take_another_controllers_word_that_a_worker_is_active(world, admin):
    join, manager = f"join worker-1 --config {world.name}", world.manager.client
    await admin(join)
    world.controller.kill()
    await manager.delete(resources.WORKER_STATUSES, "worker-1")

    assert "the controller has not answered" in (await admin(f"{join} --timeout 1s", status=1)).err
    await world.fleet.restart_controller()


async def test_a_confined_account_stays_confined_until_told_otherwise(world, admin):
    join = f"join worker-1 --config {world.name} --timeout 0"
    exported = await admin(f"{join} --quota cpu=4 --job-namespace {world.namespace} --export")
    bodies = list(yaml.safe_load_all(exported.out))
    assert "Secret" not in {body["kind"] for body in bodies}
    assert not await world.workers[0].client.list_all(SERVICE_ACCOUNTS, selector=names.JOINED_AS)
    for body in bodies:
        on_worker = body["metadata"]["labels"][f"{names.GROUP}/apply-on"] == "worker"
        cluster = world.workers[0] if on_worker else world.manager
        await cluster.client.apply(resource_of(body), body, manager="kubectl")

    await admin(join)
    await eventually(lambda: may_create_jobs(world, world.namespace))
    assert not await may_create_jobs(world, "default")

    async def features(*given):
        await admin(join + "".join(f" --feature {one}" for one in given))
        roles = await world.workers[0].client.list_all(CLUSTER_ROLES, selector=names.JOINED_AS)
        granted = {resource for role in roles for rule in role["rules"] for resource in rule["resources"]}
        return granted & {"secrets", "pods/log"}

    assert await features("follow-secrets") == {"secrets"}
    assert await features("logs") == {"secrets", "pods/log"}
    assert await features("core") == set()

    await admin(f"{join} --all-namespaces")
    await eventually(lambda: may_create_jobs(world, "default"))

    async def confined():
        return not await may_create_jobs(world, "default")

    await admin(f"{join} --job-namespace {world.namespace}")
    await eventually(confined)

    for line, words in (
        (f"{join} --worker-context manager", "the manager itself"),
        (f"{join} --worker-context worker-2", "is a different cluster"),
        (f"join twin --config {world.name} --worker-context worker-1", "already joined, as worker-1"),
        (f"join nowhere --config {world.name}", "--worker-context"),
    ):
        assert words in (await admin(line, status=1)).err

    await admin("leave worker-1 --keep-account")
    assert not await world.manager.client.find(resources.MULTIKUEUE_CLUSTERS, "worker-1")
    assert await world.workers[0].client.list_all(SERVICE_ACCOUNTS, selector=names.JOINED_AS)


async def test_the_controller_renews_its_token_while_a_job_runs(world, admin):
    worker = world.workers[0]
    join = f"join worker-1 --config {world.name} --quota cpu=4 --job-namespace {world.namespace}"
    await admin(f"{join} --token-life 10m")
    job = await world.submit()
    await job.wait_running()
    before = await issued(world)

    async def renewed():
        return (now := await issued(world)) != before and now

    await world.manager.client.patch(*SECRET, {"metadata": {"annotations": {names.RENEW_TOKEN_AT: "now"}}})
    after = await eventually(renewed, "a new token")

    async with Client(after) as client:
        with pytest.raises(ForbiddenError):
            await request_token(client, NAMESPACE, "default", 600)
    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    assert (job.runs(), await job.attempts()) == ([worker.name], [])
    await world.wait_clean(worker)
    assert await issued(world) == after
    assert "eyJ" not in world.controller.log()

    # The guide's way to revoke. A token that was never used is in no cache of the API server's.
    unused = await request_token(worker.client, NAMESPACE, "multidispatch-worker-1", 600)
    await worker.client.delete(SERVICE_ACCOUNTS, "multidispatch-worker-1", NAMESPACE)
    await admin(f"{join} --timeout 0")
    async with Client(read_kubeconfig(worker.kubeconfig_for(unused.text).encode(), None)) as client:
        with pytest.raises(ApiError, match="HTTP 401"):
            await client.list_all(resources.WORKLOADS)
