"""Whether a worker has the namespaces and queues that the manager's jobs will look for."""

from typing import NamedTuple

from multidispatch.api.joined import Joined
from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.api.policy import NamespaceTemplate
from multidispatch.api.queues import ClusterQueue, LocalQueue
from multidispatch.api.resources import CLUSTER_QUEUES, LOCAL_QUEUES, NAMESPACES
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.admin.check.wiring import check_active
from multidispatch.cli.output import count, some
from multidispatch.kube.client import Client
from multidispatch.kube.errors import ForbiddenError


class Expected(NamedTuple):
    namespace: str
    name: str
    template: NamespaceTemplate | None
    """How the controller creates it, if it does."""


def expected_queues(layout: Layout, cluster: MultiKueueCluster) -> list[Expected]:
    """Leaves out the namespaces that an admin has kept off this worker, by policy or by `join`."""
    confined = Joined.of(cluster).namespaces
    return [
        Expected(namespace, queue.name, layout.policy_of(check).follow.namespace)
        for check in layout.checks_using(cluster.name)
        for queue in layout.local_queues_of(check)
        if layout.may_use(check, namespace := queue.metadata.namespace, cluster)
        if not confined or namespace in confined
    ]


async def check_queues(client: Client, layout: Layout, cluster: MultiKueueCluster, found: Findings) -> None:
    try:
        namespaces = {
            raw["metadata"]["name"]: raw["metadata"].get("labels", {})
            for raw in await client.list_all(NAMESPACES)
        }
        local_queues = map(LocalQueue.model_validate, await client.list_all(LOCAL_QUEUES))
        cluster_queues = {
            one.name: one for one in map(ClusterQueue.model_validate, await client.list_all(CLUSTER_QUEUES))
        }
    except ForbiddenError:
        found.warn(
            "the account may not read them, so they go untested", f"Run `multidispatch join {cluster.name}`."
        )
        return
    present = {(one.metadata.namespace, one.name): one for one in local_queues}
    expected, no_namespace, no_queue = expected_queues(layout, cluster), [], []
    for namespace, name, template in expected:
        local = present.get((namespace, name))
        if local and local.stop_policy != "None":
            found.fail(f"LocalQueue {namespace}/{name} is stopped", "Remove its spec.stopPolicy.")
        if behind := local.cluster_queue if local else template and template.cluster_queue_on(cluster.name):
            _check_behind(cluster_queues.get(behind), behind, namespace, namespaces.get(namespace), found)
        elif namespace in namespaces:
            no_queue.append(f"{namespace}/{name}")
        else:
            no_namespace.append(namespace)
    fix = f"Create it there, or run `multidispatch join {cluster.name} --quota cpu=N` for a starter queue."
    if no_namespace:
        found.fail(f"namespace {some(no_namespace)} does not exist", fix)
    if no_queue:
        found.fail(f"LocalQueue {some(no_queue)} does not exist", fix)
    found.ok_unless_faulted(f"it serves {count(len(expected), 'LocalQueue')} of the manager")


def _check_behind(
    queue: ClusterQueue | None, name: str, namespace: str, labels: dict[str, str] | None, found: Findings
) -> None:
    if queue is None:
        found.fail(f"ClusterQueue {name} does not exist", "Create it, or point the LocalQueue at another.")
        return
    check_active(queue, found)
    if labels is not None and not (queue.namespace_selector and queue.namespace_selector.matches(labels)):
        found.fail(
            f"ClusterQueue {name} does not select namespace {namespace}",
            "Change its namespaceSelector; {} selects all.",
        )
