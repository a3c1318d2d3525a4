"""Kueue's version."""

import re
from contextlib import suppress

from multidispatch.api.objects import dig
from multidispatch.api.resources import DEPLOYMENTS, WORKLOADS
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.kube.client import Client
from multidispatch.kube.errors import ForbiddenError
from multidispatch.kube.watches import Discovery

OLDEST = (0, 17)
UPGRADE = "Install Kueue v0.17 or later there."


async def check_kueue(client: Client, discovery: Discovery, found: Findings) -> bool:
    """Returns whether its API is there to be tested further."""
    if not discovery.serves(WORKLOADS):
        found.fail(f"{WORKLOADS.api_version} is not served", UPGRADE)
        return False
    images: list[str] = []
    with suppress(ForbiddenError):
        for deployment in await client.list_all(DEPLOYMENTS, selector="app.kubernetes.io/name=kueue"):
            images += (one.get("image", "") for one in dig(deployment, "spec.template.spec.containers", ()))
    judge_version(images, found)
    return True


def judge_version(images: list[str], found: Findings) -> None:
    """Kueue does not tell its version, so the tag of its image is all there is to go by."""
    tags = (re.search(r"(?:^|/)kueue:(v(\d{1,4})\.(\d{1,4})[-.\w]*)", image) for image in images)
    if not (tag := next(filter(None, tags), None)):
        found.ok(f"serves {WORKLOADS.api_version}; no Deployment shows its version")
    elif (int(tag[2]), int(tag[3])) < OLDEST:
        found.fail(f"{tag[1]} is too old", UPGRADE)
    else:
        found.ok(tag[1])
