"""What users see with access to the manager alone, and how admins steer."""

import asyncio
import os
import sys
import tomllib
from contextlib import asynccontextmanager

import pytest

from e2e.harness.accounts import account, rule
from e2e.harness.commands import Commands
from e2e.harness.waiting import TIMEOUT, eventually
from hack.generate.files import ROOT
from multidispatch.api import names
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, SECRETS
from multidispatch.sandbox.programs import install_kubernetes

pytestmark = pytest.mark.sandbox


@asynccontextmanager
async def kubectl(folder, *words):
    """The real kubectl, which finds the scripts that pyproject.toml declares."""
    for name, target in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"].items():
        module, function = target.split(":")
        (folder / name).write_text(f"#!{sys.executable}\nfrom {module} import {function}\n{function}()\n")
        (folder / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.defpath}", "PYTHONPATH": str(ROOT)}
    program = await install_kubernetes() / "kubectl"
    process = await asyncio.create_subprocess_exec(
        program, *words, env=environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def read_until(process, *words):
    async with asyncio.timeout(TIMEOUT):
        while line := (await process.stdout.readline()).decode():
            if set(words) <= set(line.split()):
                return
    pytest.fail(f"the output ended without {words}")


async def test_a_user_of_one_namespace_is_told_why_and_is_refused_elsewhere(world, tmp_path):
    await world.set_up(2, 1)
    token = await account(
        world,
        world.manager,
        rule("kueue.x-k8s.io,batch", "workloads,jobs", "get,list,watch"),
        namespaced=True,
    )
    user, here = Commands(world, token), f"-n {world.namespace}"
    options = ("--kubeconfig", str(user.kubeconfig), *here.split())
    async with kubectl(tmp_path, "multidispatch", "jobs", "--watch", *options) as watch:
        running = await world.submit("first", cpu=2)
        worker = await running.wait_running()
        waiting = await world.submit("second", cpu=2)
        await read_until(watch, "job/first", "Running", worker.name)
        await waiting.wait_for_message("worker-1: ", "worker-2: ", "quota")

        assert "Running on worker-1" in (await user(f"explain job/first {here}")).out
        await user(f"explain job/second {here}")
        [explained] = (await user(f"explain job/second {here} -o json")).items
        advice = {wait["cluster"]: wait["advice"] for wait in explained["waits"]}
        assert "Wait for other jobs" in advice["worker-1"]
        assert "Waiting will not help" in advice["worker-2"]
        status = await user(f"status {here} -o json")
        assert ("worker-1", 1) in [(one["name"], one["running"]) for one in status.items]

        async with kubectl(tmp_path, "multidispatch", "status", "--watch", *options) as fleet:
            await read_until(fleet, "worker-1")

        wrong = await world.submit("wrong", cpu=3)
        await wrong.edit({"metadata": {"annotations": {f"{names.GROUP}/exclude-cluster": "worker-1"}}})
        await wrong.wait_for_event("Rejected")
        await wrong.wait_without_quota()
        rejection = (await user(f"explain job/wrong {here}")).out
        assert "State:     Rejected\nWhy:       Annotation multidispatch.dev/exclude-cluster is" in rejection

        assert "Did you mean job/first?" in (await user(f"explain job/frist {here}", status=1)).err
        for line in ("explain job/first -n default", "jobs -A", "cordon worker-1"):
            refusal = await user(line, status=1)
            assert refusal.out == ""
            assert "ask an admin" in refusal.err

        async with kubectl(
            tmp_path, "__complete", "multidispatch", "explain", *options, "job/s"
        ) as completion:
            await read_until(completion, "job/second")
        await running.end(worker)
        await read_until(watch, "job/first", "Succeeded")
        await running.delete()
        await read_until(watch, "job/first", "Deleted")


async def test_an_admin_pauses_cordons_drains_and_releases(world):
    first, second = await world.set_up(4, 4, proxied=True)
    admin, here = Commands(world), f"-n {world.namespace}"
    assert "It has worker-1, worker-2" in (await admin("cordon worker1", status=1)).err

    await admin(f"pause {world.name}")
    await admin("cordon worker-1")
    await world.wait_published(first, health="Cordoned")
    job = await world.submit(annotations={names.ON_WORKER_LOST: "Wait"})
    await job.wait_for_message("paused")
    assert "multidispatch resume" in (await admin(f"explain job {here}")).out
    await admin(f"resume {world.name}")
    assert await job.wait_running() is second
    assert "no lost worker holds" in (await admin(f"release job --yes {here}", status=1)).err

    await admin("uncordon worker-1")
    assert "worker-2 is drained" in (await admin("drain worker-2")).err
    assert not await job.pods(second)
    assert await job.wait_running(run=2) is first
    assert "Drained" in (await admin(f"explain job {here}")).out
    await admin("uncordon worker-2")

    world.may_overlap = True
    world.proxies[first.name].cut()
    await world.wait_published(first, health="Unreachable")
    assert "Unreachable" in (await admin("status")).out
    assert "--yes" in (await admin(f"release job {here}", status=2)).err
    await admin(f"release job --yes {here}")
    assert await job.wait_running(run=3) is second

    async def listed():
        return (await admin(f"jobs {here} --cluster worker-2 -o json")).items

    assert [(one["state"], one["attempts"] >= 2) for one in await eventually(listed)] == [("Running", True)]

    # These workers were added by hand, so leaving takes no access to them and spares their Secrets.
    assert "left for you to revoke" in (await admin("leave worker-1")).err
    assert await world.manager.client.find(SECRETS, f"{world.name}-worker-1", "kueue-system")
    assert not await world.manager.client.find(MULTIKUEUE_CLUSTERS, first.name)
    await world.join(first)  # So that the copy which it still holds is collected.
