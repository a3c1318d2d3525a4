"""Finds the objects that an admin names. A wrong name is answered with the right ones."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from multidispatch.api.multikueue import AdmissionCheck, MultiKueueCluster
from multidispatch.api.queues import ClusterQueue, LocalQueue
from multidispatch.api.resources import (
    ADMISSION_CHECKS,
    CLUSTER_QUEUES,
    DEPLOYMENTS,
    LOCAL_QUEUES,
    MULTIKUEUE_CLUSTERS,
)
from multidispatch.api.settings import Settings
from multidispatch.cli.connect import Caller, Result, on_manager
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.cli.output import some
from multidispatch.kube.errors import ForbiddenError
from multidispatch.overview.checks import dispatching_checks, our_checks

CONTROLLER_LABELS = "app.kubernetes.io/name=multidispatch,app.kubernetes.io/component=controller"


def beside_controller(
    work: Callable[[Caller], Awaitable[Result]],
    kubeconfig: Path | None,
    context: str | None,
    namespace: str | None,
) -> Result:
    """Like `on_manager`, but the namespace defaults to the controller's."""

    async def there(caller: Caller) -> Result:
        return await work(replace(caller, namespace=namespace or await _controller_namespace(caller)))

    return on_manager(there, kubeconfig, context, namespace)


async def _controller_namespace(caller: Caller) -> str:
    found = set()
    with suppress(ForbiddenError):
        deployments = await caller.client.list_all(DEPLOYMENTS, selector=CONTROLLER_LABELS)
        found = {deployment["metadata"]["namespace"] for deployment in deployments}
    if len(found) > 1:
        raise UsageError(f"multidispatch runs in several namespaces; choose one with -n: {some(found)}")
    return found.pop() if found else Settings().namespace


async def list_clusters(caller: Caller) -> dict[str, MultiKueueCluster]:
    clusters = map(MultiKueueCluster.model_validate, await caller.client.list_all(MULTIKUEUE_CLUSTERS))
    return {cluster.name: cluster for cluster in clusters}


async def find_cluster(caller: Caller, name: str) -> MultiKueueCluster:
    clusters = await list_clusters(caller)
    if name not in clusters:
        raise _unknown("cluster", name, clusters, "Add one with `multidispatch join`")
    return clusters[name]


async def find_checks(caller: Caller, name: str | None) -> list[AdmissionCheck]:
    """The one of this name, or else all of ours. Never none."""
    raws = await caller.client.list_all(ADMISSION_CHECKS)
    known = {check.name: check for check in dispatching_checks(raws)}
    if not known or (name is not None and name not in known):
        raise _unknown("dispatching AdmissionCheck", name, known, "Create one with `multidispatch init`")
    return [known[name]] if name else our_checks(raws)


async def checks_using(caller: Caller, config: str) -> set[str]:
    checks = dispatching_checks(await caller.client.list_all(ADMISSION_CHECKS))
    return {check.name for check in checks if check.config_name == config}


async def queues_behind(caller: Caller, config: str) -> list[tuple[str, str]]:
    """The LocalQueues whose jobs go to this config's clusters, by namespace and name."""
    ours = await checks_using(caller, config)
    cluster_queues = map(ClusterQueue.model_validate, await caller.client.list_all(CLUSTER_QUEUES))
    behind = {queue.name for queue in cluster_queues if any(rule.name in ours for rule in queue.checks)}
    local_queues = map(LocalQueue.model_validate, await caller.client.list_all(LOCAL_QUEUES))
    return [(queue.metadata.namespace, queue.name) for queue in local_queues if queue.cluster_queue in behind]


def _unknown(what: str, name: str | None, known: Iterable[str], if_none: str) -> CommandError:
    named = "" if name is None else f" named {name[:80]!r}"
    choices = some(known, limit=20)
    return CommandError(f"the manager has no {what}{named}. {f'It has {choices}' if choices else if_none}.")
