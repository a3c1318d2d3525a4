"""Builds the manifests as an admin would: one overlay, with components on top."""

import os
from pathlib import Path

import yaml

from hack.tools import kustomize

MANIFESTS = Path(__file__).parents[1] / "manifests"
OVERLAYS = sorted(path.name for path in MANIFESTS.glob("overlays/*"))
COMPONENTS = sorted(path.name for path in MANIFESTS.glob("components/*"))


async def build(folder, overlay, components=(), **fields):
    """Writes the admin's kustomization into the folder, and returns its objects."""
    root = os.path.relpath(MANIFESTS, folder)
    kustomization = {
        "resources": [f"{root}/overlays/{overlay}"],
        "components": [f"{root}/components/{name}" for name in components],
        **fields,
    }
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    return await kustomize(folder)


def only(objects, kind, component=None):
    [found] = (
        one
        for one in objects
        if one["kind"] == kind
        and component in (None, one["metadata"]["labels"].get("app.kubernetes.io/component"))
    )
    return found


def container_of(objects):
    return only(objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]


def environment_of(objects):
    """As the kubelet would set it. Our one field reference is to the namespace."""
    namespace = only(objects, "Deployment")["metadata"]["namespace"]
    return {one["name"]: one.get("value", namespace) for one in container_of(objects)["env"]}
