import pytest

from multidispatch.kube.tasks import together

FRAMEWORKS = ("jobset", "trainer", "training-operator", "mpi", "ray", "appwrapper", "lws")


@pytest.fixture(scope="session")
async def frameworks(fleet):
    """On the manager and the first two workers. The third stays bare."""
    await together(*(cluster.add_extras(FRAMEWORKS) for cluster in (fleet.manager, *fleet.workers[:2])))
    await fleet.restart_controller()
