"""The chain on the manager: LocalQueue, ClusterQueue, AdmissionCheck, MultiKueueConfig, MultiKueueCluster."""

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.queues import ClusterQueue
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.output import count, some


def check_wiring(layout: Layout, found: Findings) -> None:
    if not layout.checks:
        found.fail("no AdmissionCheck dispatches jobs", "Run `multidispatch init`.")
    for check in layout.checks:
        _check_config(layout, check, found)
        for queue in layout.cluster_queues_of(check):
            _check_queue(layout, check, queue, found)
        if not layout.cluster_queues_of(check):
            fix = "Add it to one under spec.admissionChecksStrategy, or run `multidispatch init --queue`."
            found.fail(f"no ClusterQueue uses AdmissionCheck {check.name}", fix)
        if check.is_marked(names.PAUSED):
            found.warn(f"dispatch is paused on {check.name}", f"Run `multidispatch resume {check.name}`.")
    for check in layout.checks:
        queues, clusters = len(layout.local_queues_of(check)), len(layout.pool_of(check))
        found.ok_unless_faulted(
            f"{check.name} leads from {count(queues, 'LocalQueue')} to {count(clusters, 'cluster')}"
        )


def _check_config(layout: Layout, check: AdmissionCheck, found: Findings) -> None:
    name, pool = check.config_name, layout.pool_of(check)
    if name is None:
        fix = "Set its spec.parameters to a MultiKueueConfig of the group kueue.x-k8s.io."
        found.fail(f"AdmissionCheck {check.name} names no MultiKueueConfig", fix)
    elif name not in layout.configs:
        found.fail(
            f"MultiKueueConfig {name} does not exist", f"Create it, or correct AdmissionCheck {check.name}."
        )
    elif not pool:
        found.fail(f"MultiKueueConfig {name} has no clusters", "Add one with `multidispatch join`.")
    for cluster in pool:
        if cluster not in layout.clusters:
            fix = f"Run `multidispatch join {cluster}`, or take it off the list."
            found.fail(f"MultiKueueConfig {name} lists {cluster}, which does not exist", fix)
    if (policy := layout.policies.get(name or "")) and policy.problem:
        found.fail(
            f"DispatchPolicy {name} is invalid: {policy.problem}", "Correct it, or upgrade multidispatch."
        )


def _check_queue(layout: Layout, check: AdmissionCheck, queue: ClusterQueue, found: Findings) -> None:
    dispatching = [rule.name for rule in queue.checks if rule.name in layout.dispatching]
    only_on = next(rule.on_flavors for rule in queue.checks if rule.name == check.name)
    if len(dispatching) > 1:
        found.fail(
            f"ClusterQueue {queue.name} has several checks that dispatch: {some(dispatching)}", "Keep one."
        )
    if only_on and (bare := queue.flavor_names - set(only_on)):
        message = f"ClusterQueue {queue.name} does not apply {check.name} to flavor {some(bare)}"
        found.fail(message, "Remove onFlavors from the check.")
    if not any(local.cluster_queue == queue.name for local in layout.local_queues):
        found.fail(
            f"no LocalQueue leads to ClusterQueue {queue.name}",
            "Create one in each namespace that submits jobs.",
        )
    check_active(queue, found)


def check_active(queue: ClusterQueue, found: Findings) -> None:
    if queue.stop_policy != "None":
        found.fail(f"ClusterQueue {queue.name} is stopped", "Remove its spec.stopPolicy.")
    elif (active := queue.condition("Active")).get("status") != "True":
        cause = active.get("message", "Kueue has not looked at it")
        found.fail(f"ClusterQueue {queue.name} is inactive: {cause}", "Create or repair what that names.")
