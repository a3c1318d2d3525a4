"""Whether the controller runs, and has the checks to itself."""

import time

from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.objects import dig, seconds_of
from multidispatch.api.resources import DISPATCH_POLICIES, EVENTS, LEASES, WORKER_STATUSES
from multidispatch.api.settings import Settings
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.connect import Caller
from multidispatch.cli.output import age
from multidispatch.cli.replica import lease_name
from multidispatch.fleet.rivalry import answered_by_rival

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
        elif answered_by_rival(check):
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
