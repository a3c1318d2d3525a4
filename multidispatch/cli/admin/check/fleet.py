"""The order of the tests: the manager, and then all workers at once."""

import asyncio

from multidispatch.api.resources import ADMISSION_CHECKS
from multidispatch.cli.admin.check.controller import check_controller
from multidispatch.cli.admin.check.findings import Finding, Findings
from multidispatch.cli.admin.check.kueue import check_kueue
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.admin.check.webhooks import check_webhooks
from multidispatch.cli.admin.check.wiring import check_wiring
from multidispatch.cli.admin.check.worker import check_worker
from multidispatch.cli.admin.lookup import find_checks
from multidispatch.cli.connect import Caller
from multidispatch.kube.transport import REQUEST_TIMEOUT
from multidispatch.kube.watches import Discovery
from multidispatch.overview.checks import our_checks


async def check_fleet(caller: Caller, name: str | None) -> list[Finding]:
    found, discovery, layout = Findings("the manager"), Discovery(caller.client), None
    await discovery.refresh(REQUEST_TIMEOUT)
    with found.about("Kueue"):
        if not await check_kueue(caller.client, discovery, found):
            return found.items
    with found.about("wiring"):
        checks = (
            await find_checks(caller, name)
            if name
            else our_checks(await caller.client.list_all(ADMISSION_CHECKS))
        )
        layout = await Layout.read(caller, discovery, checks)
        check_wiring(layout, found)
    if layout is None:
        return found.items
    with found.about("controller"):
        await check_controller(caller, layout, found)
    with found.about("webhooks"):
        await check_webhooks(caller, layout, found)
    used = [cluster for cluster in layout.clusters.values() if layout.checks_using(cluster.name)]
    workers = await asyncio.gather(*(check_worker(caller, layout, cluster) for cluster in used))
    return [finding for findings in (found, *workers) for finding in findings.items]
