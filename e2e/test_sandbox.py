"""The sandbox and the demo, through the command line, as a newcomer meets them."""

import asyncio
import base64
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import pytest
import yaml

from multidispatch.api.resources import PODS, Json
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import ApiError
from multidispatch.sandbox.pods import EXIT_CODE, RUN_FOR, STOP_AFTER
from multidispatch.sandbox.programs import install_kubernetes, install_kueue

pytestmark = pytest.mark.sandbox


class Home:
    """A user's state and temporary folders. Every process of their sandboxes names a path in it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    async def start(self, *arguments: str | Path) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "multidispatch", *arguments),
            env=os.environ | {"XDG_STATE_HOME": str(self.path), "TMPDIR": str(self.path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    async def run(self, *arguments: str | Path, status: int = 0) -> str:
        process = await self.start(*arguments)
        output = (await process.communicate())[0].decode()
        assert process.returncode == status, output
        return output

    def processes(self) -> list[str]:
        commands = subprocess.check_output(["ps", "-A", "-ww", "-o", "args="], text=True).splitlines()
        return [command for command in commands if f"{self.path}/" in command]

    async def runs(self, program: str) -> bool:
        return any(program in command for command in self.processes())

    def endpoint(self, sandbox: str) -> Endpoint:
        config = yaml.safe_load((self.path / "multidispatch" / sandbox / "kubeconfig").read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        ca = base64.b64decode(cluster["certificate-authority-data"])
        return Endpoint(cluster["server"], Identity(token=user["token"]), ca)


async def eventually(condition: Callable[[], Awaitable[object]]) -> None:
    async with asyncio.timeout(60):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


@pytest.fixture(scope="module", autouse=True)
async def _programs() -> None:
    """Installed first, so that no wait below includes a build."""
    await install_kubernetes()
    await install_kueue()


@pytest.fixture(scope="class")
async def home(tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Home]:
    home = Home(tmp_path_factory.mktemp("home"))
    try:
        await asyncio.gather(*(home.run("sandbox", "up", "--workers=1", "--name", n) for n in "ab"))
        yield home
    finally:
        await asyncio.gather(*(home.run("sandbox", "down", "--name", name) for name in "ab"))
    assert home.processes() == []


@pytest.fixture
async def client(home: Home) -> AsyncIterator[Client]:
    async with Client(home.endpoint("a")) as client:
        yield client


class TestTwoSandboxes:
    async def test_they_share_no_credentials(self, home: Home) -> None:
        a, b = home.endpoint("a"), home.endpoint("b")
        async with Client(Endpoint(b.server, a.credentials, b.ca)) as client:
            with pytest.raises(ApiError, match="401"):
                await client.list_all(PODS)

    async def test_a_name_in_use_is_refused(self, home: Home) -> None:
        assert "already up" in await home.run("sandbox", "up", "--name=a", status=1)

    def test_only_the_user_can_read_their_files(self, home: Home) -> None:
        assert [path for path in home.path.rglob("*") if path.stat().st_mode & 0o077] == []

    async def test_down_stops_one_and_leaves_the_other(self, home: Home, client: Client) -> None:
        assert "is stopped" in await home.run("sandbox", "down", "--name=b")
        assert not await home.runs("/multidispatch/b")
        assert not (home.path / "multidispatch/b").exists()
        await client.list_all(PODS)

    @pytest.mark.parametrize(
        ("name", "annotations", "phase", "exit_code"),
        [
            ("succeeds", {RUN_FOR: "200ms"}, "Succeeded", 0),
            ("fails", {RUN_FOR: "0s", EXIT_CODE: "3"}, "Failed", 3),
            ("malformed", {RUN_FOR: "soon"}, "Failed", 128),
        ],
    )
    async def test_annotations_end_a_pod(
        self, client: Client, name: str, annotations: Json, phase: str, exit_code: int
    ) -> None:
        await client.create(PODS, pod(name, annotations))
        status = (await reaches(client, name, phase))["status"]
        assert status["containerStatuses"][0]["state"]["terminated"]["exitCode"] == exit_code

    async def test_a_pod_waits_at_its_gate_and_ends_on_cue(self, client: Client) -> None:
        await client.create(PODS, pod("gated", {}, schedulingGates=[{"name": "example.com/gate"}]))
        await client.create(PODS, pod("later", {}))
        await reaches(client, "later", "Running")
        assert "nodeName" not in (await client.get(PODS, "gated", "default"))["spec"]
        await client.patch(PODS, "gated", "default", {"spec": {"schedulingGates": None}})
        await reaches(client, "gated", "Running")
        await client.patch(PODS, "gated", "default", {"metadata": {"annotations": {RUN_FOR: "0s"}}})
        await reaches(client, "gated", "Succeeded")

    async def test_a_deleted_pod_takes_its_time_to_stop(self, client: Client) -> None:
        async def gone() -> bool:
            return await client.find(PODS, "slow", "default") is None

        await client.create(PODS, pod("slow", {STOP_AFTER: "1s"}))
        await reaches(client, "slow", "Running")
        deleted = asyncio.get_running_loop().time()
        await client.delete(PODS, "slow", "default")
        await eventually(gone)
        assert asyncio.get_running_loop().time() - deleted >= 1


def pod(name: str, annotations: Json, **spec: object) -> Json:
    containers = [{"name": "main", "image": "busybox"}]
    body = PODS.new(name, "default", spec={"restartPolicy": "Never", "containers": containers, **spec})
    body["metadata"]["annotations"] = annotations
    return body


async def reaches(client: Client, name: str, phase: str) -> Json:
    async def reached() -> bool:
        return bool((await client.get(PODS, name, "default"))["status"]["phase"] == phase)

    await eventually(reached)
    return await client.get(PODS, name, "default")


@pytest.mark.parametrize(
    ("command", "number"), [("demo", signal.SIGTERM), ("demo", signal.SIGINT), ("sandbox up", signal.SIGTERM)]
)
async def test_a_signal_leaves_no_process(tmp_path: Path, command: str, number: signal.Signals) -> None:
    home = Home(tmp_path)
    process = await home.start(*command.split(), "--workers=1")
    await eventually(lambda: home.runs("kube-apiserver"))
    process.send_signal(number)
    assert b"Traceback" not in (await process.communicate())[0]
    assert (process.returncode, home.processes()) == (128 + number, [])


async def test_a_failed_start_says_why_and_leaves_no_process(tmp_path: Path) -> None:
    home, broken = Home(tmp_path), tmp_path / "kueue"
    broken.write_text("#!/bin/sh\necho this build is broken\nexit 1\n")
    broken.chmod(0o700)
    kueue = ("--kueue-binary", broken, "--kueue-source", (await install_kueue()).source)
    output = await home.run("sandbox", "up", "--workers=1", *kueue, status=1)
    assert "this build is broken" in output
    assert "Traceback" not in output
    assert home.processes() == []


async def test_the_demo_passes_its_own_checks(tmp_path: Path) -> None:
    home = Home(tmp_path)
    output = await home.run("demo", "--workers=1", "--jobs=3")
    assert "job-01  worker-1   Complete" in output
    assert "job-03  worker-1   Failed (on purpose)" in output
    assert (home.processes(), list(tmp_path.iterdir())) == ([], [])
