"""Assembles what the leader runs."""

from collections.abc import Callable, Mapping

import structlog

from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.resources import LEASES, NAMESPACES, NEW_EVENTS
from multidispatch.api.settings import Settings
from multidispatch.dispatch.dispatcher import Dispatcher
from multidispatch.dispatch.executor import Executor
from multidispatch.dispatch.garbage import Collector
from multidispatch.dispatch.gauges import Gauges
from multidispatch.dispatch.metrics import Metrics
from multidispatch.dispatch.observer import Observer
from multidispatch.dispatch.placer import Placer
from multidispatch.fleet.conditions import Conditions
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.manager import Manager
from multidispatch.fleet.ownership import Ownership
from multidispatch.fleet.policy_status import PolicyStatus
from multidispatch.fleet.quota import QuotaFollower
from multidispatch.fleet.renewal import Renewal
from multidispatch.fleet.reports import Reports
from multidispatch.fleet.wiring import Wiring
from multidispatch.kinds.base import Kind
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.events import Recorder
from multidispatch.kube.tasks import running
from multidispatch.kube.watches import Watches
from multidispatch.placement.extensions import Extensions

log = structlog.get_logger()

PERMISSIONS = (
    Permission(Scope.MANAGER, "get", NAMESPACES),
    Permission(Scope.MANAGER, "create", NEW_EVENTS),
    # For the election that decides which replica runs this.
    Permission(Scope.OWN_NAMESPACE, "get list watch create update", LEASES),
)


async def lead(
    settings: Settings,
    kinds: Mapping[str, Kind],
    extensions: Extensions,
    watches: Watches,
    wiring: Wiring,
    metrics: Metrics,
    identity: str,
    new_client: Callable[[str, Endpoint], Client],
) -> None:
    # These caches are filled only now, so they hold all that the previous leader wrote.
    manager = Manager(watches, wiring, settings, kinds)
    await watches.wait_until(lambda: manager.synced)
    recorder = Recorder(manager.client, "multidispatch.dev/dispatcher")
    fleet = Fleet(Ownership(manager, identity, settings.own_origin), settings, new_client)
    conditions = Conditions(fleet, settings, recorder)
    placer, executor = Placer(fleet, extensions), Executor(fleet, recorder, metrics)
    dispatcher = Dispatcher(
        fleet, conditions, Observer(fleet, conditions, placer, settings), placer, executor
    )
    collector = Collector(fleet, dispatcher, settings, recorder, metrics)
    metrics.registry.register(Gauges(fleet, conditions, dispatcher, settings.own_origin))
    fleet.on_members.append(metrics.track)
    metrics.leader.set(1)
    log.info("dispatching", controller_name=settings.controller_name, origin=settings.own_origin)
    parts = (
        recorder,
        fleet,
        conditions,
        placer,
        collector,
        Reports(fleet, settings),
        PolicyStatus(manager),
        QuotaFollower(fleet, settings),
        Renewal(manager, settings, recorder, new_client),
    )
    async with running(*(part.run() for part in parts)):
        await dispatcher.run()
