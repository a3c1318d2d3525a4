"""The leader's view of the fleet, read from memory at each scrape. What is gone has no series."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from multidispatch.dispatch.census import Census
from multidispatch.dispatch.dispatcher import Dispatcher
from multidispatch.dispatch.metrics import MANAGER
from multidispatch.fleet.conditions import Conditions
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.health import Reach
from multidispatch.fleet.worker import Worker
from multidispatch.kube.endpoint import Identity
from multidispatch.kube.expiry import expires_at


class Gauges(Collector):
    def __init__(self, fleet: Fleet, conditions: Conditions, dispatcher: Dispatcher, origin: str) -> None:
        self._fleet = fleet
        self._conditions = conditions
        self._dispatcher = dispatcher
        self._census = Census(origin, fleet.manager.workloads)
        fleet.manager.workloads.on_change.append(self._census.changed)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        workers = self._fleet.workers
        jobs = GaugeMetricFamily(
            "multidispatch_jobs", "Unfinished jobs that have quota or a run.", labels=("state", "cluster")
        )
        for labels, count in self._census.count(workers, self._fleet.manager.wiring.our_check).items():
            jobs.add_metric(labels, count)
        yield jobs
        yield _gauge(
            "multidispatch_worker_up",
            "1 while a worker is connected and its Workloads can be read.",
            {name: worker.health.reach is Reach.UP for name, worker in workers.items()},
        )
        yield _gauge(
            "multidispatch_credential_expiry_timestamp_seconds",
            "When a worker's token or client certificate expires.",
            {name: expiry for name, worker in workers.items() if (expiry := _expiry_of(worker))},
        )
        lanes = self._dispatcher.lanes
        yield _gauge(
            "multidispatch_queue_depth",
            "Jobs that wait for their turn to make a request to a cluster.",
            {name: len(lanes.get(name, ())) for name in workers} | {MANAGER: len(self._dispatcher.queue)},
        )
        yield _gauge(
            "multidispatch_check_contested",
            "1 while Kueue's built-in controller answers one of our admission checks too.",
            {name: rivalry.proven for name, rivalry in self._conditions.rivalries.items()},
            label="check",
        )


def _gauge(name: str, meaning: str, values: Mapping[str, float], label: str = "cluster") -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=(label,))
    for key, value in values.items():
        family.add_metric((key,), value)
    return family


def _expiry_of(worker: Worker) -> float | None:
    credentials = worker.connection and worker.connection.client.transport.endpoint.credentials
    # What a plug-in issues is short-lived and renews itself, so its expiry is no news.
    return expires_at(credentials) if isinstance(credentials, Identity) else None
