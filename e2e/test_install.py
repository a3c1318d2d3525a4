"""The manifests, on a real API server. The test plays the kubelet and the Service's network."""

import base64
import json
import sys

import pytest

from e2e.harness.accounts import token_of
from e2e.harness.resources import resource_of
from e2e.harness.waiting import eventually
from hack.installs import COMPONENTS, MANIFESTS, OVERLAYS, build, container_of, environment_of, only
from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import (
    CRDS,
    LEASES,
    MUTATING_WEBHOOKS,
    NAMESPACES,
    SECRETS,
    VALIDATING_WEBHOOKS,
)
from multidispatch.kube.client import path_of
from multidispatch.sandbox.files import write_private
from multidispatch.sandbox.manifests import read
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready

pytestmark = pytest.mark.sandbox

OTHER_PROJECTS = ("cert-manager.io/", "monitoring.coreos.com/")


async def restrict(world, namespace):
    client, body = world.manager.client, NAMESPACES.new(namespace)
    world.stack.push_async_callback(client.apply, NAMESPACES, NAMESPACES.new(namespace), manager="restrict")
    body["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    await client.apply(NAMESPACES, body, manager="restrict")


async def dry_run(cluster, body):
    metadata = body["metadata"]
    await cluster.client.transport.request(
        "PATCH",
        path_of(resource_of(body), metadata.get("namespace", ""), metadata["name"]),
        query={"dryRun": "All", "fieldManager": "e2e", "force": "true", "fieldValidation": "Strict"},
        body=body,
        content_type="application/apply-patch+yaml",
    )
    return True


def route_to_loopback(objects, port):
    only(objects, "Service", "webhook")["spec"] = {"type": "ExternalName", "externalName": "localhost"}
    for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):
        only(objects, resource.kind)["webhooks"][0]["clientConfig"]["service"]["port"] = port


async def start_replica(world, objects, folder, port):
    """With the container's arguments, environment, settings and service account."""
    deployment, health = only(objects, "Deployment"), f"{LOOPBACK}:{free_port()}"
    account = dig(deployment, "spec.template.spec.serviceAccountName")
    token = await token_of(world.manager, account, deployment["metadata"]["namespace"])
    for name, text in only(objects, "ConfigMap")["data"].items():
        (folder / name).write_text(text)
    arguments = [one.replace("/etc/multidispatch", str(folder)) for one in container_of(objects)["args"]]
    environment = environment_of(objects) | {
        "KUBECONFIG": str(write_private(folder / f"{port}.kubeconfig", world.manager.kubeconfig_for(token))),
        "MULTIDISPATCH_HEALTH_ADDRESS": health,
        "MULTIDISPATCH_WEBHOOK_ADDRESS": f"{LOOPBACK}:{port}",
    }
    command = [sys.executable, "-m", "multidispatch", *arguments]
    process = world.fleet.sandbox.group.start("multidispatch", command, folder / f"{port}.log", environment)
    return process, health


async def free_leases(client, namespace):
    """A killed leader's Lease would make the next test's controller wait."""
    for lease in await client.list_all(LEASES, namespace):
        await client.delete(LEASES, lease["metadata"]["name"], namespace)


@pytest.mark.parametrize("overlay", OVERLAYS)
async def test_an_overlay_makes_its_certificate_and_dispatches_a_job(world, overlay, tmp_path):
    world.controller.kill()
    objects, client = await build(tmp_path, overlay), world.manager.client
    deployment = only(objects, "Deployment")
    namespace = world.secrets_namespace = deployment["metadata"]["namespace"]
    ports = [free_port() for _ in range(2 if overlay == "standalone" else 1)]
    route_to_loopback(objects, ports[0])
    await restrict(world, namespace)
    await world.apply(world.manager, *(one for one in objects if one["kind"] not in (CRDS.kind, "Namespace")))

    await free_leases(client, namespace)
    world.stack.push_async_callback(free_leases, client, namespace)
    replicas = [await start_replica(world, objects, tmp_path, port) for port in ports]
    for process, _ in replicas:
        world.stack.callback(process.kill)
    for replica in replicas:
        await wait_until_ready(*replica)

    name = only(objects, "Service")["metadata"]["name"]
    authorities = (await client.get(SECRETS, name, namespace))["data"]["ca.crt"]
    assert base64.b64decode(authorities).count(b"BEGIN CERTIFICATE") == 1
    for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):
        assert (await client.get(resource, name))["webhooks"][0]["clientConfig"]["caBundle"] == authorities
    await world.set_up(4, check=environment_of(objects).get("MULTIDISPATCH_CONTROLLER_NAME"))
    job = await eventually(lambda: world.create_if_accepted(world.job(run_for="0s")))
    assert (await job.local())["spec"]["managedBy"] == names.MULTIKUEUE
    assert await job.wait_finished() == "Succeeded"
    await world.wait_clean()

    stored = await client.get(resource_of(deployment), deployment["metadata"]["name"], namespace)
    assert stored["status"].get("replicas") == 2, stored["status"]
    logged = [json.loads(line) for process, _ in replicas for line in process.log.read_text().splitlines()]
    assert [line["event"] for line in logged].count("issued a webhook certificate") == 1
    assert "HTTP 403" not in str(logged)


async def test_a_restricted_cluster_accepts_every_component_and_example(world, tmp_path):
    objects = await build(tmp_path, "standalone", COMPONENTS)
    deployment = only(objects, "Deployment")
    namespace = deployment["metadata"]["namespace"]
    await restrict(world, namespace)
    pod = {"apiVersion": "v1", "kind": "Pod", **deployment["spec"]["template"]}
    pod["metadata"] = pod["metadata"] | {"name": "controller", "namespace": namespace}
    examples = [
        *MANIFESTS.glob("examples/admin/*"),
        *(MANIFESTS / f"examples/jobs/{one}.yaml" for one in ("job", "pod")),
    ]
    others = [one for path in (*examples, *MANIFESTS.glob("worker/optional/*")) for one in read(path)]

    for body in (*objects, pod, *others):
        assert body["apiVersion"].startswith(OTHER_PROJECTS) or await dry_run(world.manager, body)
