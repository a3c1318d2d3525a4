"""Whether the controller runs, has the checks to itself, and sees new jobs."""

import time

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.objects import dig, seconds_of
from multidispatch.api.queues import LocalQueue
from multidispatch.api.resources import DISPATCH_POLICIES, EVENTS, JOBS, LEASES, WORKER_STATUSES, Json
from multidispatch.api.settings import Settings
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.connect import Caller
from multidispatch.cli.output import age
from multidispatch.cli.replica import lease_name
from multidispatch.fleet.rivalry import is_signed
from multidispatch.kube.client import path_of
from multidispatch.kube.errors import ApiError

CLOCK_SLACK = 60.0
START_IT = "See that it runs, and read its log. docs/install.md says how to install it."


async def check_controller(caller: Caller, layout: Layout, found: Findings) -> None:
    for resource in (DISPATCH_POLICIES, WORKER_STATUSES):
        if not layout.discovery.serves(resource):
            found.warn(
                f"the {resource.kind} CRD is not installed", "Apply the manifests, as in docs/install.md."
            )
    for check in layout.checks:
        if not check.condition("Active"):
            found.fail(
                f"nothing answers {check.name}, whose controllerName is {check.controller_name}", START_IT
            )
        elif not is_signed(check):
            await _explain_unsigned(caller, check, found)
        # Conditions outlast the controller that wrote them. Its Lease, if it uses one, does not.
        name = lease_name(Settings(controller_name=check.controller_name))
        if lease := await caller.client.find(LEASES, name, caller.namespace):
            silent = time.time() - seconds_of(dig(lease, "spec.renewTime"))
            if silent > dig(lease, "spec.leaseDurationSeconds", 0) + CLOCK_SLACK:
                fix = f"{START_IT} If it no longer uses --leader-elect, delete the Lease."
                found.fail(f"no replica has renewed Lease {caller.namespace}/{name} for {age(silent)}", fix)
    if layout.checks:
        found.ok_unless_faulted("multidispatch answers, and Kueue's own MultiKueue does not")


async def _explain_unsigned(caller: Caller, check: AdmissionCheck, found: Findings) -> None:
    fix = "Turn off the MultiKueue feature gate of the manager's Kueue, or use `init --side-by-side`."
    fields = f"involvedObject.uid={check.metadata.uid},reason=MultiKueueIsOn"
    if await caller.client.list_all(EVENTS, "default", fields=fields):
        found.fail(f"Kueue's own MultiKueue answers {check.name} too, so multidispatch stands aside", fix)
    else:
        found.fail(
            f"Kueue's own MultiKueue was the last to answer {check.name}", f"{fix} Then start multidispatch."
        )


async def check_webhooks(caller: Caller, layout: Layout, found: Findings) -> None:
    """A dry run goes through every webhook, so it tests registration, certificate and network at once."""
    for check in layout.checks:
        if not (queue := next(iter(layout.local_queues_of(check)), None)):
            continue
        namespace = queue.metadata.namespace
        try:
            path = path_of(JOBS, namespace)
            job = await caller.client.transport.request(
                "POST", path, query={"dryRun": "All"}, body=_trial_job(queue)
            )
        except ApiError as error:
            if error.is_refusal:
                found.warn(
                    f"a trial Job was refused in {namespace}: {error.message}", "Try a Job of your own there."
                )
            else:
                found.fail(
                    f"no Job can be created in {namespace}: {error.message}",
                    "See that this webhook's server runs.",
                )
            continue
        if not dig(job, "spec.suspend"):
            fix = "Enable Kueue's batch/job integration, and see that its webhook covers that namespace."
            found.fail(f"Kueue does not suspend a new Job in {namespace}", fix)
        if dig(job, "spec.managedBy") != names.MULTIKUEUE:
            fix = "See that the controller runs, and that its webhook covers that namespace."
            found.fail(f"a new Job in {namespace} is not given spec.managedBy, so it would be rejected", fix)
        found.ok_unless_faulted(f"a trial Job in {namespace} was claimed for dispatch")


def _trial_job(queue: LocalQueue) -> Json:
    pod = {"restartPolicy": "Never", "containers": [{"name": "trial", "image": "never-pulled"}]}
    job = JOBS.new("multidispatch-check", queue.metadata.namespace, spec={"template": {"spec": pod}})
    job["metadata"]["labels"] = {names.QUEUE_NAME: queue.name}
    return job
