"""One worker, tested with the credentials that the controller has for it."""

from http import HTTPStatus

from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.kueue import check_kueue
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.admin.check.worker_credentials import check_credentials
from multidispatch.cli.admin.check.worker_permissions import check_permissions
from multidispatch.cli.admin.check.worker_queues import check_queues
from multidispatch.cli.connect import Caller
from multidispatch.cli.output import some
from multidispatch.kinds.registry import BUILT_IN
from multidispatch.kube.client import Client
from multidispatch.kube.errors import ApiError, KubeError
from multidispatch.kube.watches import Discovery

PATIENCE = 10.0


async def check_worker(manager: Caller, layout: Layout, cluster: MultiKueueCluster) -> Findings:
    found, endpoint = Findings(cluster.name), None
    with found.about("credentials"):
        endpoint = await check_credentials(manager, cluster, found)
    if endpoint is None:
        with found.about("connection"):
            _check_reported(layout, cluster, found)
        return found
    async with Client(endpoint) as client:
        discovery, usable = Discovery(client), False
        with found.about("connection"):
            usable = await _check_connection(discovery, layout, cluster, found)
        if usable:
            with found.about("Kueue"):
                usable = await check_kueue(client, discovery, found)
        if usable:
            with found.about("permissions"):
                await check_permissions(client, discovery, layout, cluster, found)
            with found.about("queues"):
                await check_queues(client, layout, cluster, found)
            with found.about("kinds"):
                _check_kinds(discovery, layout, found)
    return found


async def _check_connection(
    discovery: Discovery, layout: Layout, cluster: MultiKueueCluster, found: Findings
) -> bool:
    try:
        await discovery.refresh(PATIENCE)
    except KubeError as error:
        if isinstance(error, ApiError) and error.status == HTTPStatus.UNAUTHORIZED:
            found.fail(
                "the worker does not accept the credentials", f"Run `multidispatch join {cluster.name}`."
            )
        elif _reported_fault(layout, cluster) == "":
            found.warn(
                f"the controller reaches it, but this machine does not: {error}", "Run this nearer to it."
            )
        else:
            fix = f"See that it is up, or run `multidispatch join {cluster.name} --server URL`."
            found.fail(f"it cannot be reached: {error}", fix)
        return False
    _check_reported(layout, cluster, found)
    return True


def _check_reported(layout: Layout, cluster: MultiKueueCluster, found: Findings) -> None:
    fault = _reported_fault(layout, cluster)
    if fault is None:
        found.fail("the controller has not reported on it", "See that the controller runs.")
    elif fault:
        found.fail(
            f"the controller says: {fault}", "Mend the other faults here, then the network between the two."
        )
    elif cluster.why_closed:
        found.warn(cluster.why_closed, f"Run `multidispatch uncordon {cluster.name}`.")
    else:
        found.ok("the controller is connected")


def _reported_fault(layout: Layout, cluster: MultiKueueCluster) -> str | None:
    """Empty if the controller is connected, and None if it has not said."""
    if report := layout.reports.get(cluster.name):
        return report.message or "unreachable" if report.health == "Unreachable" else ""
    active = cluster.condition("Active")
    return None if not active else "" if active["status"] == "True" else str(active["message"])


def _check_kinds(discovery: Discovery, layout: Layout, found: Findings) -> None:
    wanted = [kind.resource for kind in BUILT_IN if layout.discovery.serves(kind.resource)]
    if missing := [one.kind for one in wanted if not discovery.serves(one)]:
        fix = "Install the operators there, or such jobs will go to other clusters."
        found.warn(f"the manager has {some(missing, 20)}, but this worker does not", fix)
    else:
        found.ok(some((one.kind for one in wanted), 20))
