"""From the command line, through the manager's API server, us and a worker's API server, to its node."""

import asyncio
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from e2e.harness.accounts import account, rule
from e2e.harness.waiting import eventually
from e2e.kinds.samples import queued, template
from multidispatch.api.logs import RUNS
from multidispatch.api.resources import PODS
from multidispatch.kinds.pods import STATEFULSET
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import ApiError, ForbiddenError, UnreachableError
from multidispatch.sandbox.ports import LOOPBACK
from tests.dashboard.browser import chromium, new_page

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("logs_api")]


@asynccontextmanager
async def started(world, *words, token=None):
    kubeconfig = world.fleet.sandbox.folder / f"{world.name}-user.kubeconfig"
    kubeconfig.write_text(world.manager.kubeconfig_for(token))
    command = (
        sys.executable,
        "-m",
        "multidispatch",
        *words,
        "-n",
        world.namespace,
        "--kubeconfig",
        kubeconfig,
    )
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE)
    try:
        async with asyncio.timeout(150):
            yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def logs(world, *words, token=None, status=0):
    async with started(world, "logs", *words, token=token) as process:
        output, errors = await process.communicate()
    assert process.returncode == status, errors
    return (errors if status else output).decode()


async def log_path(world, job):
    return path_of(RUNS, world.namespace, (await job.workload())["metadata"]["name"], "log")


async def read_until(stream, words):
    return (await stream.readuntil(words.encode())).decode()


async def test_a_follow_waits_for_the_job_and_a_retained_job_keeps_its_logs(world):
    [worker] = await world.set_up(2)
    await world.set_policy(retainFinished="1h")
    blocker = await world.submit("blocker")
    await blocker.wait_running()
    job = await world.submit(parallelism=2, completions=2)
    await eventually(job.workloads)

    async with started(world, "logs", "-f", "job/job") as follow:
        await read_until(follow.stderr, "Waiting for the job to start")
        await blocker.delete()
        await read_until(follow.stdout, "running for 1s\n")
        await job.wait_for(worker, "status.ready", 2)
        pods = sorted(pod["metadata"]["name"] for pod in await job.pods(worker))
        await job.end(worker)
        assert (await follow.stdout.read()).count(b"exited with code 0") == 2
        assert await follow.wait() == 0

    await job.wait_finished()
    lines = (await logs(world, "job/job", "--tail", "1", "-c", "main")).splitlines()
    assert sorted(lines) == [f"[pod/{pod}/main] exited with code 0" for pod in pods]
    await world.set_policy(retainFinished="0s")
    await world.wait_clean()
    assert "an admin can set retainFinished" in await logs(world, "job/job", status=1)


async def test_a_user_of_one_namespace_gets_its_logs_only_and_cannot_pose_as_another(world):
    [worker] = await world.set_up(2)
    job = await world.submit()
    await job.wait_running()
    stranger = PODS.new("stranger", world.namespace, spec=template()["spec"])
    stranger["metadata"]["labels"] = {"batch.kubernetes.io/job-name": "job"}
    await world.apply(worker, stranger)
    rules = rule("kueue.x-k8s.io", "workloads", "list"), rule("", "pods/log", "get")
    token = await account(world, world.manager, *rules, namespaced=True)
    outsider = await account(world, world.manager, rules[0], name="outsider", namespaced=True)

    output = await logs(world, "job/job", token=token)
    assert f"simulated node {worker.name}-node" in output
    assert "stranger" not in output

    async def ask(server, identity, path):
        async with Client(Endpoint(server, identity, world.manager.authority.certificate)) as client:
            forged = {"X-Remote-User": "admin", "X-Remote-Group": "system:masters"}
            await client.transport.exchange("GET", path, headers=forged, timeout=30)

    path, direct = await log_path(world, job), f"https://{LOOPBACK}:{world.fleet.sandbox.logs_port}"
    with pytest.raises(ForbiddenError, match="limited may not read logs in namespace default"):
        await ask(world.manager.server, Identity(token), path.replace(world.namespace, "default"))
    with pytest.raises(ForbiddenError, match="outsider may not read logs"):
        await ask(world.manager.server, Identity(outsider), path)
    with pytest.raises(ApiError, match="HTTP 401"):
        await ask(direct, Identity(token), path)
    users_own = world.manager.authority.issue_client("front-proxy-client")
    with pytest.raises(UnreachableError):
        await ask(direct, Identity(None, users_own.certificate, users_own.key), path)


async def test_pods_and_statefulsets_have_logs_too(world):
    [worker] = await world.set_up(4)
    pod = await world.create(queued(world, PODS, "single", **template()["spec"]))
    pods = template(labels={"app": "web"})
    del pods["spec"]["restartPolicy"]
    web = await world.create(
        queued(world, STATEFULSET.resource, "web", selector={"matchLabels": {"app": "web"}}, template=pods)
    )
    await eventually(lambda: pod.pods(worker))
    await eventually(lambda: web.pods(worker))

    assert (await logs(world, "pod/single")).startswith("[pod/single/main] This is the sandbox's")
    assert (await logs(world, "sts/web")).startswith("[pod/web-0/main] This is the sandbox's")


async def test_the_dashboard_follows_a_job_from_its_wait_to_its_result(world):
    [worker] = await world.set_up(1)
    first = await world.submit("first")
    await first.wait_running()
    second = await world.submit("second")

    async with (
        started(world, "dashboard", "--no-browser") as dashboard,
        chromium() as browser,
        new_page(browser) as page,
    ):
        await page.goto((await dashboard.stdout.readline()).decode().split()[-1])
        await expect(page.locator(".cluster", has_text=worker.name)).to_contain_text("Ready")
        await page.get_by_role("row").filter(has_text="job/second").click()
        await expect(page.locator("#explanation .item")).to_contain_text("quota")
        await first.end(worker)
        await expect(page.locator("#explanation")).to_contain_text(f"Running on {worker.name}")
        await expect(page.locator("#log")).to_contain_text("No container runs here")
        await second.end(worker)
        await expect(page.locator(".state", has_text="Succeeded")).to_contain_text("2")


@pytest.mark.slow
async def test_a_follow_outlasts_the_api_servers_limit_of_60_seconds(world):
    [worker] = await world.set_up(1)
    job = await world.submit()
    await job.wait_running()

    async with started(world, "logs", "-f", "job/job") as follow:
        await follow.stdout.readline()
        begun = asyncio.get_running_loop().time()
        while asyncio.get_running_loop().time() < begun + 65:
            assert await follow.stdout.readline()
        await job.end(worker)
        assert await follow.wait() == 0
