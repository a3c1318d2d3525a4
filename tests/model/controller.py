"""One leader process: the real informers, observer, dispatcher, executor and collector, moved by hand.

Only the client, the work queues and the loops that would run for ever are replaced. This is the one file
that knows how the product is wired.
"""

import time
from collections import defaultdict
from types import SimpleNamespace
from unittest.mock import patch

from multidispatch.dispatch.dispatcher import Dispatcher
from multidispatch.dispatch.executor import Executor
from multidispatch.dispatch.garbage import Collector
from multidispatch.dispatch.observer import Observer
from multidispatch.dispatch.placer import Placer
from multidispatch.dispatch.standings import Standings
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.manager import Manager
from multidispatch.fleet.ownership import Ownership
from multidispatch.fleet.wiring import Wiring
from multidispatch.fleet.worker import Worker
from multidispatch.kinds.registry import load_kinds
from multidispatch.kube.errors import UnreachableError
from multidispatch.kube.watches import Watches
from multidispatch.placement.extensions import Extensions
from tests.model.objects import MANAGER_ID
from tests.model.tasks import Queue, finish


class Ignored:
    """Accepts any call: for metrics and Events."""

    def __getattr__(self, _):
        return self

    def __call__(self, *_, **__):
        return self


class CheckedPlacer(Placer):
    """Fails if what it remembers of the clusters ever changes a placement."""

    def place(self, *question):
        placement, kept = super().place(*question), self._standings
        self._standings = Standings()
        assert super().place(*question) == placement
        self._standings = kept
        return placement


class Controller:
    def __init__(self, settings, manager_client, worker_clients):
        watches = Watches(manager_client, probe_interval=settings.probe_interval)
        manager = Manager(watches, Wiring(watches, settings.controller_name), settings, load_kinds(settings))
        self._connect(watches)
        ownership = Ownership(manager, MANAGER_ID, settings.own_origin)
        fleet = Fleet(ownership, settings, lambda name, _: worker_clients[name])
        conditions = SimpleNamespace(contested=lambda _: False, on_contest_won=[])
        placer, executor = CheckedPlacer(fleet, Extensions()), Executor(fleet, Ignored(), Ignored())
        observer = Observer(fleet, conditions, placer, settings)
        with patch("multidispatch.dispatch.dispatcher.WorkQueue", Queue):
            dispatcher = Dispatcher(fleet, conditions, observer, placer, executor)
        collector = Collector(fleet, dispatcher, settings, Ignored(), Ignored())

        self.watches = {"manager": watches}
        for name in worker_clients:
            worker = fleet.workers[name] = Worker(name, None, lambda one: fleet._announce(one.name))
            worker.connection = fleet._connect(name, None)
            worker.connection.watches.on_health.append(worker._assess)
            self.watches[name] = worker.connection.watches
            dispatcher.lanes[name] = Queue(name, lambda key, name=name: dispatcher._on_worker(name, key))
        self.queues = {"manager": dispatcher.queue, **dispatcher.lanes}
        self.queues["collector"] = Queue("collector", lambda _: collector._collect())
        self._informers = defaultdict(list)
        for name, one in self.watches.items():
            for informer in one._informers:
                self._informers[name, informer.resource].append(informer)
        dispatcher._revisit_all()

    def collect_garbage(self):
        self.queues["collector"].add("all")

    def sees(self, cluster):
        return all(informer.current for informer in self.watches[cluster]._informers)

    def probe(self, cluster):
        """Notices that a cluster has gone, or is there."""
        watches = self.watches[cluster]
        if not watches.client.server.reachable:
            if watches.error:
                return False
            watches._fail(UnreachableError("no route to host"))
            for informer in watches._informers:
                informer.interrupted(watches.error)
            return True
        if watches.error:
            watches.error, watches._last_failure = None, time.time()
            watches._health_changed()
        return self._connect(watches)

    def deliver(self, cluster, resource):
        """Hands one event to a cache."""
        moved, server = False, self.watches[cluster].client.server
        latest = server.events[resource][-1][0] if server.events[resource] else 0
        for informer in self._informers[cluster, resource]:
            if informer._version < latest and informer.current and server.reachable:
                finish(informer._watch())
                moved = True
        return moved

    def _connect(self, watches):
        """The first connection lists. A later one resumes its watch, and so may be far behind."""
        waiting = [informer for informer in watches._informers if not informer.current]
        for informer in waiting:
            if informer._must_list:
                finish(informer._list())
            informer._set_error(None)
        return bool(waiting)
