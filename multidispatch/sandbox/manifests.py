"""Reading a project's own CRDs and webhooks, and installing them for a program that is not in a Pod."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from multidispatch.api.objects import true_conditions
from multidispatch.api.resources import CRDS, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, Json
from multidispatch.sandbox.control_plane import ControlPlane
from multidispatch.sandbox.files import base64_text
from multidispatch.sandbox.ports import LOOPBACK

WEBHOOK_TIMEOUT = 30  # The most that Kubernetes allows. A sandbox may share two cores with a test suite.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@cache
def read(path: Path) -> list[Json]:
    """Parsed once for all clusters, since CRDs run to megabytes. Do not change what it returns."""
    return [document for document in yaml.load_all(path.read_bytes(), _LOADER) if document]


def client_config(cluster: ControlPlane, port: int, path: str) -> Json:
    return {"url": f"https://{LOOPBACK}:{port}{path}", "caBundle": base64_text(cluster.authority.certificate)}


async def install_crds(cluster: ControlPlane, crds: Iterable[Json]) -> None:
    async def established(name: str) -> bool:
        return "Established" in true_conditions(await cluster.client.get(CRDS, name))

    names = [(await cluster.client.apply(CRDS, _undescribed(crd)))["metadata"]["name"] for crd in crds]
    for name in names:
        await cluster.processes["kube-apiserver"].wait_until(f"serve {name}", partial(established, name))


def _undescribed(value: Any) -> Any:
    """Descriptions are most of a large CRD, and cost an API server seconds to digest."""
    if isinstance(value, dict):
        return {
            key: _undescribed(inner)
            for key, inner in value.items()
            if not (key == "description" and isinstance(inner, str))
        }
    return [_undescribed(inner) for inner in value] if isinstance(value, list) else value


async def install_webhooks(
    cluster: ControlPlane, manifest: Path, program: str, port: int, overrides: dict[str, Json]
) -> None:
    """Points each webhook at a port on loopback. `overrides` holds more fields, by webhook name."""
    resources = {resource.kind: resource for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS)}
    for configuration in read(manifest):
        webhooks = [
            webhook
            | {"clientConfig": client_config(cluster, port, webhook["clientConfig"]["service"]["path"])}
            | {"timeoutSeconds": WEBHOOK_TIMEOUT}
            | overrides.get(webhook["name"], {})
            for webhook in configuration["webhooks"]
        ]
        resource = resources[configuration["kind"]]
        name = f"{program}-{configuration['metadata']['name']}"
        await cluster.client.apply(resource, resource.new(name, webhooks=webhooks))
