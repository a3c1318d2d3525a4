"""Credentials that change, expire, or come from somewhere other than a Secret."""

import json
import sys
import textwrap

import pytest
import yaml

from e2e.harness.accounts import account, rule, token_of
from e2e.harness.waiting import eventually
from multidispatch.api.resources import CLUSTER_PROFILES, MULTIKUEUE_CLUSTERS, SERVICE_ACCOUNTS
from multidispatch.sandbox import queues
from multidispatch.sandbox.files import base64_text
from multidispatch.sandbox.kueue import NAMESPACE

pytestmark = pytest.mark.sandbox

PLUGIN = """
import datetime, json, pathlib, sys
folder = pathlib.Path(sys.argv[1])
with (folder / "calls").open("a") as calls:
    calls.write("call\\n")
expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=2)
status = {"token": (folder / "token").read_text(), "expirationTimestamp": expiry.isoformat()}
print(json.dumps({"status": status}))
"""


async def test_rotation_disturbs_no_job_and_leaks_no_descriptor(world):
    [worker] = await world.set_up(4, proxied=True)
    proxy, job = world.proxies[worker.name], await world.submit()
    await job.wait_running()
    await account(world, worker, rule("*", "*", "*"))
    tokens_seen = set()

    async def note_the_token(request, forward):
        if request.path.endswith("/workloads") and "watch" in request.query:
            tokens_seen.add(request.headers["Authorization"].split()[-1])
        return await forward()

    proxy.fault = note_the_token
    descriptors = await world.controller.metric("process_open_fds")
    for number in range(8):
        token = await token_of(worker, "limited", world.namespace, 3600 + number)
        await world.set_kubeconfig(worker, worker.kubeconfig_for(token, proxy.server))
        await eventually(lambda token=token: token in tokens_seen)

    async def level():
        return await world.controller.metric("process_open_fds") <= descriptors + 2

    await eventually(level)
    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    assert (job.runs(), await job.attempts()) == ([worker.name], [])


async def test_an_untidy_kubeconfig_with_a_path_prefix_works(world):
    [worker] = await world.set_up(4)
    proxy = await world.proxy(worker, prefix="/k8s/clusters/c-1")
    config = yaml.safe_load(world.fleet.kubeconfig_for(worker, proxy.server + "/"))
    config["users"][0]["user"]["token"] += "\n"
    cluster = config["clusters"][0]["cluster"]
    cluster["certificate-authority-data"] = "\n".join(
        textwrap.wrap(cluster["certificate-authority-data"], 64)
    )
    config["contexts"].insert(0, {"name": "other", "context": {"cluster": "none", "user": "none"}})

    await world.set_kubeconfig(worker, "\ufeff" + json.dumps(config, indent="\t").replace("\n", "\r\n"))

    await eventually(lambda: proxy.requests)
    assert await (await world.submit(run_for="0s")).wait_finished() == "Succeeded"
    assert any(method == "POST" for method, _ in proxy.requests)


async def test_common_mistakes_are_named(world):
    [worker] = await world.set_up(4)
    good = world.fleet.kubeconfig_for(worker)

    await world.set_kubeconfig(worker, base64_text(good.encode()))
    await world.wait_cluster(worker, "InsecureKubeConfig", "base64-encoded twice")
    secret = queues.kubeconfig_secret(f"{world.name}-{worker.name}", good)
    await world.apply(world.manager, secret | {"data": {"config": secret["data"]["kubeconfig"]}})
    await world.wait_cluster(worker, "BadKubeConfig", "its keys are: config")


async def test_files_plugins_and_cluster_profiles(world, tmp_path):
    await world.manager.add_extras(["cluster-inventory"])
    by_file, by_exec, by_profile = await world.set_up(1, 1, 1)
    plugins = []
    for worker in (by_exec, by_profile):
        (folder := tmp_path / worker.name).mkdir()
        (folder / "token").write_text(await account(world, worker, rule("*", "*", "*")))
        arguments = ["-S", "-c", PLUGIN, str(folder)]
        plugins.append(
            {"name": worker.name, "command": sys.executable, "args": arguments, "servers": [worker.server]}
        )
    await world.fleet.restart_controller(
        kubeconfigDir=str(tmp_path), credentialPlugins=plugins, workerLostTimeout="10s"
    )

    async def set_source(worker, **source):
        await world.apply(world.manager, MULTIKUEUE_CLUSTERS.new(worker.name, spec={"clusterSource": source}))

    await set_source(by_file, kubeConfig={"locationType": "Path", "location": str(by_file.kubeconfig)})
    await world.wait_cluster(by_file, "BadKubeConfig", "is outside")
    await set_source(by_file, kubeConfig={"locationType": "Path", "location": str(tmp_path / "config")})
    await world.wait_cluster(by_file, "BadKubeConfig", "does not exist")
    (tmp_path / "config").write_text(world.fleet.kubeconfig_for(by_file))

    config = yaml.safe_load(by_exec.kubeconfig_for())
    config["users"][0]["user"] = {"exec": {"command": by_profile.name}}
    await world.set_kubeconfig(by_exec, json.dumps(config))
    await world.wait_cluster(by_exec, "InsecureKubeConfig", "is not among the `servers`")
    config["users"][0]["user"] = {"exec": {"command": by_exec.name}}
    await world.set_kubeconfig(by_exec, json.dumps(config))

    await set_source(by_profile, clusterProfileRef={"name": world.name})
    await world.wait_cluster(by_profile, "BadClusterProfile", "does not exist")
    await world.apply(
        world.manager, CLUSTER_PROFILES.new(world.name, NAMESPACE, spec={"clusterManager": {"name": "e2e"}})
    )
    provider = {
        "name": by_profile.name,
        "cluster": yaml.safe_load(by_profile.kubeconfig_for())["clusters"][0]["cluster"],
    }
    status = {"status": {"accessProviders": [provider]}}
    await world.manager.client.patch(CLUSTER_PROFILES, world.name, NAMESPACE, status, subresource="status")

    jobs = [await world.submit(f"job-{number}") for number in range(3)]
    workers = [await job.wait_running() for job in jobs]
    assert set(workers) == {by_file, by_exec, by_profile}
    # The first token is revoked, so only a renewed one can finish the job.
    (tmp_path / by_exec.name / "token").write_text(
        await account(world, by_exec, rule("*", "*", "*"), name="next")
    )
    await by_exec.client.delete(SERVICE_ACCOUNTS, "limited", world.namespace)
    for job, worker in zip(jobs, workers, strict=True):
        await job.end(worker)
    assert [await job.wait_finished() for job in jobs] == ["Succeeded"] * 3
    assert (tmp_path / by_exec.name / "calls").read_text().count("call") > 1
