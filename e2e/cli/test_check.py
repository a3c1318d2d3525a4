"""`check` names every fault in one run, and says how to fix each."""

import base64
import json

import pytest

from e2e.harness.accounts import account, rule
from e2e.harness.commands import Commands
from e2e.harness.waiting import eventually
from e2e.harness.world import QUEUE
from multidispatch.api import resources
from multidispatch.sandbox import queues

pytestmark = pytest.mark.sandbox
MANAGER = "the manager"


async def add_cluster(world, name, kubeconfig):
    await world.apply(world.manager, queues.multikueue_cluster(name, f"{world.name}-{name}"))
    if kubeconfig:
        await world.apply(world.manager, queues.kubeconfig_secret(f"{world.name}-{name}", kubeconfig))


def expired_token():
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 1_700_000_000}).encode()).decode().rstrip("=")
    return f"header.{claims}.signature"


def assert_named(outcome, expected):
    failed = [one for one in outcome.items if one["verdict"] == "failed"]
    assert all(one["fix"] for one in failed)
    for cluster, words in expected:
        assert any(one["cluster"] == cluster and words in one["message"] for one in failed), (cluster, words)
    return True


async def test_check_names_each_of_many_faults(world):
    admin, check = Commands(world), f"check {world.name} -o json"
    first, second = await world.set_up(4, 4)
    await eventually(lambda: admin(check), "a healthy set-up to pass")

    third = world.workers[2]
    proxy = await world.proxy(third)
    proxy.cut()
    reader = await account(world, first, rule("*", "*", "get,list,watch"))
    broken = {
        "no-secret": None,
        "unverified": third.kubeconfig_for("x").replace(
            "server:", "insecure-skip-tls-verify: true\n    server:"
        ),
        "cut-off": world.fleet.kubeconfig_for(third, proxy.server),
        "revoked": third.kubeconfig_for("no-longer-valid"),
        "expired": third.kubeconfig_for(expired_token()),
        "read-only": first.kubeconfig_for(reader),
        "empty": world.fleet.kubeconfig_for(third),
    }
    for name, kubeconfig in broken.items():
        await add_cluster(world, name, kubeconfig)
    await world.list_clusters(first.name, second.name, "misspelt", *broken)
    await first.client.patch(
        resources.CLUSTER_QUEUES, f"{world.name}-{first.name}", "", {"spec": {"stopPolicy": "Hold"}}
    )
    await second.client.delete(resources.LOCAL_QUEUES, QUEUE, world.namespace)
    await world.apply(
        world.manager,
        queues.cluster_queue(f"{world.name}-more", "no-such-flavor", {"cpu": 1}, checks=[world.name]),
    )

    expected = [
        (MANAGER, "lists misspelt, which does not exist"),
        (MANAGER, f"no LocalQueue leads to ClusterQueue {world.name}-more"),
        (MANAGER, "no-such-flavor"),
        ("no-secret", f"Secret kueue-system/{world.name}-no-secret does not exist"),
        ("unverified", "`insecure-skip-tls-verify` is not allowed"),
        ("cut-off", "cannot be reached"),
        ("revoked", "does not accept the credentials"),
        ("expired", "expired at 2023-11-14"),
        ("read-only", f"create, delete, patch jobs in {world.namespace}"),
        ("empty", f"namespace {world.namespace} does not exist"),
        (first.name, "is stopped"),
        (second.name, f"LocalQueue {world.namespace}/{QUEUE} does not exist"),
    ]

    async def all_are_named():
        return assert_named(await admin(check, status=1), expected)

    await eventually(all_are_named, timeout=20)

    # With the controller gone, nothing claims new Jobs, and another writer's condition stays.
    world.controller.kill()
    await world.activate_check(world.manager, world.name)
    expected += [(MANAGER, "spec.managedBy"), (MANAGER, "Kueue's own MultiKueue")]
    assert await all_are_named()
    assert "fix: " in (await admin(f"check {world.name}", status=1)).out
