import pytest

from e2e.harness.controller import Controller
from multidispatch.api.resources import Resource
from multidispatch.api.settings import Settings
from multidispatch.cli.replica import lease_name
from multidispatch.sandbox.kueue import NAMESPACE
from multidispatch.sandbox.logs_api import registered
from multidispatch.sandbox.ports import LOOPBACK

LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")


@pytest.fixture(scope="module")
async def standby(fleet):
    """A replica that never leads, so it has no connection to any worker. It alone serves the logs."""
    lease = LEASES.new(
        lease_name(Settings()), NAMESPACE, spec={"holderIdentity": "e2e", "leaseDurationSeconds": 3600}
    )
    await fleet.manager.client.apply(LEASES, lease)
    address = f"{LOOPBACK}:{fleet.sandbox.logs_port}"
    replica = Controller(fleet.sandbox, leaderElect=True, webhook=False, logsApi=True, logsAddress=address)
    try:
        yield await replica.start()
    finally:
        replica.kill()
        await fleet.manager.client.delete(LEASES, lease["metadata"]["name"], NAMESPACE)
    assert "Traceback" not in replica.log()


@pytest.fixture
async def logs_api(fleet, standby):
    async with registered(fleet.manager, fleet.sandbox.logs_port):
        yield
