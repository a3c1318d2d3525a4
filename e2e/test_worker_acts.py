"""The worker stops or changes a run. The manager's quota is freed, and the job is offered again."""

import base64
import json
import ssl

import pytest
from aiohttp import web

from e2e.harness.waiting import eventually
from multidispatch.api.objects import dig
from multidispatch.api.resources import MUTATING_WEBHOOKS, WORKLOADS
from multidispatch.api.settings import Address
from multidispatch.sandbox.manifests import client_config
from multidispatch.sandbox.pods import STOP_AFTER
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.server.listen import serving


async def preempt(world, job, worker):
    urgent = world.job("local-urgent", cpu=2, labels=await world.priority_class(1000))
    await worker.client.create(job.resource, urgent)


async def deactivate(world, job, worker):
    await job.set_active(False, worker)


async def delete_the_job(world, job, worker):
    await job.delete(worker)


async def delete_the_job_in_the_foreground(world, job, worker):
    await job.delete(worker, propagation="Foreground")


async def delete_the_workload(world, job, worker):
    await worker.client.delete(WORKLOADS, (await job.workload())["metadata"]["name"], world.namespace)


@pytest.mark.parametrize(
    ("act", "reason"),
    [
        (preempt, "EvictedOnWorker"),
        (deactivate, "EvictedOnWorker"),
        (delete_the_job, "DeletedOnWorker"),
        (delete_the_job_in_the_foreground, "DeletedOnWorker"),
        (delete_the_workload, "DeletedOnWorker"),
    ],
)
async def test_the_job_moves_to_another_worker(world, act, reason):
    await world.set_up(2, 2, worker_spec={"preemption": {"withinClusterQueue": "LowerPriority"}})
    job = await world.submit(pod={STOP_AFTER: "1s"})
    first = await job.wait_running()

    await act(world, job, first)

    second = await job.wait_running(run=2)
    assert second is not first
    assert [(one["cluster"], one["reason"]) for one in await job.attempts()] == [(first.name, reason)]
    assert dig(await job.workload(), "status.schedulingStats.evictions")[0]["reason"] == "AdmissionCheck"
    await job.end(second)
    assert await job.wait_finished() == "Succeeded"


@pytest.mark.parametrize("mode", ["NonIndexed", "Indexed"])
async def test_counters_from_an_earlier_run_never_invalidate_the_next(world, mode):
    await world.set_up(4, 4)
    job = await world.submit(completions=3, parallelism=2, backoffLimit=5, completionMode=mode)
    first = await job.wait_running()

    async def has(**counts):
        return counts.items() <= (await job.status()).items()

    await eventually(lambda: has(ready=2))
    await job.end(first)
    await eventually(lambda: has(succeeded=2, ready=1))
    await job.end(first, exit_code=1)
    await eventually(lambda: has(failed=1))
    await job.set_active(False, first)

    second = await job.wait_running(run=2)
    await eventually(lambda: has(succeeded=2, failed=1, ready=2))
    await job.end(second)
    await eventually(lambda: has(ready=1))
    await job.end(second)
    assert await job.wait_finished() == "Succeeded"
    assert await has(succeeded=3, failed=1)
    assert "HTTP 422" not in world.fleet.logs()


@pytest.mark.sandbox
async def test_a_job_that_a_webhook_alters_goes_elsewhere(world):
    async def change_the_image(request):
        patch = [
            {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror/busybox"}
        ]
        response = {
            "uid": (await request.json())["request"]["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
        }
        response["patch"] = base64.b64encode(json.dumps(patch).encode()).decode()
        return web.json_response(
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        )

    meddler, other = await world.set_up(4, 4)
    port, tls, certs = (
        free_port(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        world.fleet.sandbox.webhook_cert_dir,
    )
    tls.load_cert_chain(certs / "tls.crt", certs / "tls.key")
    await world.stack.enter_async_context(
        serving([web.post("/", change_the_image)], Address(LOOPBACK, port), "", tls)
    )
    webhook = {
        "name": "images.example.com",
        "clientConfig": client_config(meddler, port, "/"),
        "rules": [
            {"apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"], "operations": ["CREATE"]}
        ],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    await world.apply(meddler, MUTATING_WEBHOOKS.new(world.name, webhooks=[webhook]))
    await world.list_clusters(meddler.name)
    await eventually(lambda: world.dry_run_says(meddler, "mirror/busybox"))

    job = await world.submit(run_for="0s")

    assert "OutOfSync" in await job.wait_for_event("NotStarted")
    await world.list_clusters(meddler.name, other.name)
    assert await job.wait_finished() == "Succeeded"
    assert job.runs() == [other.name]
