"""Whether a new Job is suspended by Kueue's webhook and claimed by ours."""

from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.queues import LocalQueue
from multidispatch.api.resources import JOBS, Json
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.connect import Caller
from multidispatch.kube.client import path_of
from multidispatch.kube.errors import ApiError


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
