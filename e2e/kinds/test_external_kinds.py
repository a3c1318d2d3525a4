"""A kind added by the documented settings. The test plays its Kueue integration and its operator."""

from pathlib import Path

import pytest
import yaml

from e2e.harness.waiting import eventually
from e2e.harness.world import QUEUE
from e2e.kinds.samples import condition, queued, template
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import CRDS, WORKLOADS, Resource
from multidispatch.kinds.base import Kind

pytestmark = pytest.mark.sandbox

EXAMPLE = Path(__file__).parents[2] / "docs/examples/external-kind.yaml"
SWEEPS = Resource("example.com/v1", "Sweep", "sweeps")
_VERSION = {
    "name": "v1",
    "served": True,
    "storage": True,
    "subresources": {"status": {}},
    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
}
CRD = CRDS.new(
    "sweeps.example.com",
    spec={
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Sweep", "plural": "sweeps"},
        "versions": [_VERSION],
    },
)


def owned_by(sweep):
    owner = {"apiVersion": SWEEPS.api_version, "kind": "Sweep", "controller": True}
    return {"ownerReferences": [owner | {key: sweep["metadata"][key] for key in ("name", "uid")}]}


async def submit(world, name):
    spec = {
        "managedBy": names.MULTIKUEUE,
        "trialTemplate": template(),
        "keepSeconds": 0,
        "new": {"field": [1]},
    }
    sweep = await eventually(lambda: world.create_if_accepted(queued(world, SWEEPS, name, **spec)))
    pod_sets = [{"name": "trial", "template": template()}]
    workload = WORKLOADS.new(name, world.namespace, spec={"queueName": QUEUE, "podSets": pod_sets})
    workload["metadata"] |= owned_by(await sweep.local())
    await world.manager.client.create(WORKLOADS, workload)
    return sweep


async def test_a_kind_whose_crd_arrives_and_leaves(world):
    settings = yaml.safe_load(EXAMPLE.read_text())
    await world.allow(kinds=[Kind(SWEEPS)])
    await world.fleet.restart_controller(**settings, workerLostTimeout="5s", startTimeout="3s")
    [worker] = await world.set_up(4)
    await world.apply(world.manager, CRD)
    sweep = await submit(world, "sweep")
    await sweep.wait_for_message("worker-1: Sweep.example.com is not installed")

    await world.apply(worker, CRD)
    await sweep.wait_dispatched()
    remote = await sweep.on(worker)
    await worker.client.patch(WORKLOADS, "sweep", world.namespace, {"metadata": owned_by(remote)})
    assert (remote["spec"]["new"], dig(remote, "spec.keepSeconds")) == ({"field": [1]}, None)
    await sweep.edit({"status": {"runningTrials": 2}}, worker, "status")
    await sweep.wait_for(world.manager, "status.runningTrials", 2)
    await sweep.edit({"status": {"conditions": [condition("Converged")]}}, worker, "status")
    await sweep.wait_for(world.manager, "status.conditions", [condition("Converged")])
    await sweep.wait_for(worker, "metadata", None)

    # The worker's garbage collector would otherwise take 30s to learn of the kind.
    await worker.start_controller_manager()
    assert "did not adopt" in await (await submit(world, "not-adopted")).wait_for_event("NotStarted")
    await worker.client.delete(CRDS, CRD["metadata"]["name"])

    async def noticed():
        return "Sweep.example.com" not in (await world.wait_published(worker, health="Ready"))["kinds"]

    await eventually(noticed)
    await (await submit(world, "too-late")).wait_for_message("Sweep.example.com is not installed")
