import json

import pytest

from e2e.harness.accounts import token_of
from e2e.harness.controller import Controller
from e2e.harness.resources import resource_of
from hack.generate import objects, rbac
from hack.installs import MANIFESTS
from multidispatch.api.resources import LEASES, SERVICE_ACCOUNTS
from multidispatch.api.settings import Settings
from multidispatch.cli.replica import lease_name
from multidispatch.sandbox.kueue import NAMESPACE
from multidispatch.sandbox.logs_api import registered
from multidispatch.sandbox.manifests import read
from multidispatch.sandbox.ports import LOOPBACK


@pytest.fixture(scope="module")
async def installed_account(fleet):
    """A kubeconfig with just the roles that the manifests give. Its bindings also let users ask for logs."""
    manager, text = fleet.manager, json.dumps([*rbac.controller(), *rbac.logs_api()])
    text = text.replace(objects.NAMESPACE, NAMESPACE).replace('"name": "multidispatch', '"name": "standby')
    bodies = [SERVICE_ACCOUNTS.new("standby", NAMESPACE), *json.loads(text)]
    for body in bodies:
        await manager.client.apply(resource_of(body), body)
    path = fleet.sandbox.folder / "standby.kubeconfig"
    path.write_text(manager.kubeconfig_for(await token_of(manager, "standby", NAMESPACE)))
    yield str(path)
    for body in bodies:
        metadata = body["metadata"]
        await manager.client.delete(resource_of(body), metadata["name"], metadata.get("namespace", ""))


@pytest.fixture(scope="module")
async def standby(fleet, installed_account):
    """A replica that never leads, so it has no connection to any worker. It alone serves the logs."""
    lease = LEASES.new(
        lease_name(Settings()), NAMESPACE, spec={"holderIdentity": "e2e", "leaseDurationSeconds": 3600}
    )
    await fleet.manager.client.apply(LEASES, lease)
    address = f"{LOOPBACK}:{fleet.sandbox.logs_port}"
    replica = Controller(
        fleet.sandbox,
        kubeconfig=installed_account,
        leaderElect=True,
        webhook=False,
        logsApi=True,
        logsAddress=address,
    )
    try:
        yield await replica.start()
    finally:
        replica.kill()
        await fleet.manager.client.delete(LEASES, lease["metadata"]["name"], NAMESPACE)
    assert "Traceback" not in replica.log()


@pytest.fixture
async def logs_api(fleet, standby, world):
    await world.apply(fleet.workers[0], *read(MANIFESTS / "worker/optional/logs.yaml"))
    async with registered(fleet.manager, fleet.sandbox.logs_port):
        yield
