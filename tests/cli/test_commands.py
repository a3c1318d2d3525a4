"""Whole command lines against a canned API server. UPDATE_GOLDEN=1 rewrites the expected output."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web

from e2e.harness.commands import run_command
from multidispatch.api import names
from multidispatch.api.resources import ADMISSION_CHECKS
from multidispatch.cli.main import command_first
from multidispatch.cli.user import reading
from multidispatch.sandbox.ports import free_port
from tests.kube.mock import TOKEN, hang, kubeconfig, server, status
from tests.overview.samples import BY_STATE, FLEET, NOW, workload

GOLDEN = Path(__file__).with_name("golden")


class Manager:
    """Lists of objects by plural. A number in place of a list is the status with which it is refused."""

    def __init__(self, file):
        self.file = file
        check = ADMISSION_CHECKS.new("dispatch", spec={"controllerName": names.MULTIKUEUE})
        self.objects = {
            "workloads": list(BY_STATE.values()),
            "workerstatuses": FLEET,
            "admissionchecks": [check],
        }

    def point_at(self, url):
        self.file.write_text(json.dumps(kubeconfig({"server": url})))

    async def answer(self, request):
        *_, parent, last = request.path.split("/")
        if "watch" in request.query:
            await hang()
        if parent in ("deployments", "jobs", "pods", "rayjobs"):
            found = [one for one in self.objects.get(parent, ()) if one["metadata"]["name"] == last]
            return web.json_response(found[0]) if found else status(404, f'{parent} "{last}" not found')
        if isinstance(items := self.objects.get(last, []), int):
            return status(items, f"{last} is \x1b[31mrefused")
        versioned = [
            one | {"metadata": {"uid": "u", "resourceVersion": "1"} | one["metadata"]} for one in items
        ]
        return web.json_response({"metadata": {"resourceVersion": "1"}, "items": versioned})

    async def run(self, line):
        return await asyncio.to_thread(run_command, *line.split(), "--kubeconfig", self.file)


@pytest.fixture
async def manager(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "time", SimpleNamespace(time=lambda: NOW))
    manager = Manager(tmp_path / "kubeconfig")
    async with server(manager.answer) as url:
        manager.point_at(url)
        yield manager


@pytest.mark.parametrize(
    ("name", "lines"),
    {
        "status": ["status", "status -o wide", "status -o yaml"],
        "jobs": ["jobs -n team", "jobs -A --cluster east -o wide", "jobs --cluster nowhere"],
        "explain": [f"explain job/{one['metadata']['uid']} -n team" for one in BY_STATE.values()],
        "explain-json": ["explain sweep -n team -o json"],
        "init": ["init --queue batch --quota cpu=200,memory=800Gi -n research --export"],
    }.items(),
)
async def test_output_is_as_recorded(manager, name, lines):
    outcomes = [await manager.run(line) for line in lines]
    assert {one.status for one in outcomes} == {0}
    text = "\n".join(
        f"$ multidispatch {line}\n{one.err}{one.out}" for line, one in zip(lines, outcomes, strict=True)
    )
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / f"{name}.txt").write_text(text)
    assert text == (GOLDEN / f"{name}.txt").read_text()


@pytest.mark.parametrize(
    ("line", "exit_status", "words"),
    [
        ("explain job/trian -n team", 1, "Did you mean job/train?"),
        ("explain rayjob/train -n team", 1, "Did you mean job/train?"),
        ("explain job/nothing-like-it", 1, "in namespace default. Name another with -n"),
        ("explain job/unqueued", 1, "queue-name"),
        ("explain job/../secrets", 2, "write KIND/NAME"),
        ("jobs -n Team/..", 2, "is not a namespace"),
        ("logs job/train --since 5", 2, "--since: '5' is not a duration"),
        ("jobs --context north", 1, "its contexts are: west, east"),
        ("cordon east", 1, "multidispatch join"),
        ("pause dispach", 1, "It has dispatch"),
        ("drain east --timeout 5", 2, "like 90s"),
        ("release job/train -n team --yes", 1, "multidispatch drain"),
        ("release job/lost -n team", 2, "--yes"),
        ("init --queue batch", 2, "--quota"),
        ("init --queue batch --quota cpu=lots", 2, "like cpu=64"),
        ("join East", 2, "lower-case"),
        ("join east --token-life 1m", 2, "10m"),
        ("join east --kind Sweep", 2, "Kind.version.group"),
        ("join east --job-namespace a -A", 2, "not both"),
    ],
)
async def test_a_mistake_gets_one_line_that_says_what_to_do(manager, line, exit_status, words):
    manager.objects["jobs"] = [{"metadata": {"name": "unqueued"}}]
    outcome = await manager.run(line)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (exit_status, "", 1)
    assert words in outcome.err


@pytest.mark.parametrize(
    ("code", "words"), [(401, "Log in again"), (403, "ask an admin"), (404, "with Kueue"), (500, "answered")]
)
@pytest.mark.parametrize("line", ["jobs", "jobs --watch", "explain job/train"])
async def test_a_refusal_is_explained(manager, line, code, words):
    manager.objects["workloads"] = code
    outcome = await manager.run(line)
    assert outcome.status == 1
    assert words in outcome.err
    assert "\x1b" not in outcome.err


@pytest.mark.parametrize("line", ["status", "jobs", "check", "init", "join east", "leave east", "drain east"])
async def test_an_unreachable_manager_is_named(manager, line):
    manager.point_at(f"https://127.0.0.1:{free_port()}")
    outcome = await manager.run(line)
    assert outcome.status == 1
    assert outcome.err.startswith("error: cannot reach the manager: cannot connect to 127.0.0.1")
    assert TOKEN not in outcome.err


async def test_status_makes_do_without_worker_status(manager):
    manager.objects["workerstatuses"] = 403
    outcome = await manager.run("status -n team -o json")
    assert [one["name"] for one in outcome.items] == ["east"]
    assert "only what the jobs in team reveal" in outcome.err


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("jobs.batch/same", ["job/same"]),
        ("RayJob/same", ["rayjob/same"]),
        ("sweeps/same", ["sweep/same"]),
        ("wl/job-same", ["job/same", "rayjob/same", "sweep/same"]),
        ("podgroup/job-mpi", ["podgroup/job-mpi"]),
        ("pod/rank-0", ["podgroup/job-mpi"]),
        ("deploy/serve", ["pod/serve-1a-x", "pod/serve-1a-y"]),
    ],
)
async def test_any_kind_can_be_named(manager, argument, expected):
    def pod(name, **metadata):
        return {"metadata": {"name": name, "namespace": "team", **metadata}}

    replicas = ("serve-1a-x", "serve-1a-y", "serve-canary-2b-z")
    owners = [("batch/v1", "Job"), ("ray.io/v1", "RayJob"), ("example.com/v1", "Sweep")]
    manager.objects |= {
        "workloads": [
            *(workload("same", owner=owner) for owner in owners),
            *(workload(name, owner=("v1", "Pod")) for name in replicas),
            workload("mpi", metadata__annotations={names.IS_GROUP_WORKLOAD: "true"}),
        ],
        "pods": [
            *(pod(name, ownerReferences=[{"name": name[:-2]}]) for name in replicas),
            pod("rank-0", labels={"kueue.x-k8s.io/pod-group-name": "job-mpi"}),
        ],
        "deployments": [{"metadata": {"name": "serve"}, "spec": {"selector": {"matchLabels": {"app": "s"}}}}],
    }
    outcome = await manager.run(f"explain {argument} -n team -o json")
    assert [one["job"]["reference"] for one in outcome.items] == expected


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--context a -n b jobs -w", "jobs --context a -n b -w"),
        ("--kubeconfig=file status", "status --kubeconfig=file"),
        ("jobs -n b", "jobs -n b"),
        ("--context", "--context"),
        ("", ""),
    ],
)
def test_connection_options_may_come_before_the_command(typed, meant):
    assert command_first(typed.split()) == meant.split()


def test_help_imports_nothing_heavy():
    script = "import sys, multidispatch.cli.plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"aiohttp", "pydantic", "kubernetes_asyncio", "cryptography", "yaml"} & set(loaded.split())
