"""The worker will not take a job. The job goes elsewhere, and the user can read why."""

from datetime import datetime
from itertools import pairwise

import pytest

from e2e.harness.accounts import account, rule
from e2e.harness.waiting import eventually
from multidispatch.api import names
from multidispatch.api.resources import JOBS, LOCAL_QUEUES, Resource

QUOTAS = Resource("v1", "ResourceQuota", "resourcequotas")
POLICY = "admissionregistration.k8s.io/v1"


async def no_queue(world, worker):
    await worker.client.delete(LOCAL_QUEUES, "queue", world.namespace)
    return "LocalQueue"


async def forbidden(world, worker):
    token = await account(
        world, worker, rule("kueue.x-k8s.io", "*", "*"), rule("batch", "jobs", "get,list,watch")
    )
    await world.set_kubeconfig(worker, worker.kubeconfig_for(token))
    return 'cannot create resource "jobs"'


async def quota(world, worker, resource="count/jobs.batch"):
    await world.apply(worker, QUOTAS.new("none", world.namespace, spec={"hard": {resource: "0"}}))

    async def counted():
        return (await worker.client.get(QUOTAS, "none", world.namespace))["status"].get("used")

    await eventually(counted)
    return "exceeded quota"


async def admission_policy(world, worker):
    jobs = {"apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"], "operations": ["CREATE"]}
    rules = [{"expression": f"request.namespace != '{world.namespace}'", "message": "no batch work here"}]
    await world.apply(
        worker,
        Resource(POLICY, "ValidatingAdmissionPolicy", "").new(
            world.name, spec={"matchConstraints": {"resourceRules": [jobs]}, "validations": rules}
        ),
        Resource(POLICY, "ValidatingAdmissionPolicyBinding", "").new(
            world.name, spec={"policyName": world.name, "validationActions": ["Deny"]}
        ),
    )
    await eventually(lambda: world.dry_run_says(worker, "no batch work here"))
    return "no batch work here"


async def assert_goes_elsewhere(world, refusing, other, words):
    await world.list_clusters(refusing.name)
    await world.wait_cluster(refusing, "Active")
    job = await world.submit(run_for="0s")
    await job.wait_for_message(f"{refusing.name}: ", words)

    await world.list_clusters(refusing.name, other.name)

    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [other.name]
    assert any(words in one["message"] for one in await job.attempts() if one["cluster"] == refusing.name)


@pytest.mark.parametrize("obstacle", [no_queue, forbidden, quota, admission_policy])
async def test_the_job_goes_elsewhere_and_the_reason_is_kept(world, obstacle):
    refusing, other = await world.set_up(4, 4)
    await assert_goes_elsewhere(world, refusing, other, await obstacle(world, refusing))


async def test_a_worker_without_the_namespace_is_passed_over(world):
    refusing, other = await world.set_up(None, 4)
    await assert_goes_elsewhere(world, refusing, other, world.namespace)


@pytest.mark.parametrize("labels", [{}, {names.ORIGIN: "multikueue"}], ids=["a user's", "another manager's"])
async def test_someone_elses_job_of_the_same_name_is_left_alone(world, labels):
    refusing, other = await world.set_up(4, 4)
    theirs = world.job(suspend=True)
    theirs["metadata"]["labels"] = labels
    theirs = await refusing.client.create(JOBS, theirs)

    await assert_goes_elsewhere(world, refusing, other, "is not ours")

    still = await refusing.client.get(JOBS, "job", world.namespace)
    assert (still["metadata"]["uid"], still["spec"]) == (theirs["metadata"]["uid"], theirs["spec"])
    await refusing.client.delete(JOBS, "job", world.namespace)


@pytest.mark.sandbox
async def test_a_job_whose_pods_are_all_refused_goes_elsewhere(world):
    await world.fleet.restart_controller(startTimeout="3s")
    refusing, other = await world.set_up(4, 4)
    await assert_goes_elsewhere(world, refusing, other, await quota(world, refusing, "pods"))


async def test_the_only_worker_is_tried_again_ever_more_slowly(world):
    [worker] = await world.set_up(4)
    await quota(world, worker)
    job = await world.submit(run_for="0s")

    async def three_attempts():
        return len(attempts := await job.attempts()) == 3 and attempts

    attempts = await eventually(three_attempts)
    assert [one["failures"] for one in attempts] == [1, 2, 3]
    ends = [datetime.fromisoformat(one["ended"]).timestamp() for one in attempts]
    assert all(
        later - earlier >= pause for (earlier, later), pause in zip(pairwise(ends), (2, 4), strict=True)
    )
