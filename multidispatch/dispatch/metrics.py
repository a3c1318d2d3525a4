"""What dispatch counts as it happens. No label grows with the number of jobs."""

import time
from collections.abc import Collection

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from multidispatch.api.record import Reason
from multidispatch.api.workload import Workload

MANAGER = "manager"
"""The manager's own value for the `cluster` label."""
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_MINUTES = (0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, 7200)
_RETRY_REASONS = frozenset(Reason) - {Reason.PASSED_OVER}


class Metrics:
    def __init__(self, *, elected: bool) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]  # A series more for each one that we want.
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._role = "leader" if elected else "standalone"
        self._workers: frozenset[str] = frozenset()
        kueue_labels = ("cluster_queue", "cluster", "replica_role")
        self._offers = Counter(
            "multikueue_workloads_dispatched",
            "Workloads copied to a worker.",
            kueue_labels,
            registry=registry,
        )
        self._commits = Counter(
            "multikueue_workloads_admitted", "Workloads that a worker won.", kueue_labels, registry=registry
        )
        self._retries = Counter(
            "multidispatch_retries",
            "Attempts on a worker that ended without a result.",
            ("cluster", "reason"),
            registry=registry,
        )
        self._dispatch_time = Histogram(
            "multidispatch_time_to_dispatch_seconds",
            "From quota on the manager to the job's creation on a worker.",
            buckets=_MINUTES,
            registry=registry,
        )
        self._status_lag = Histogram(
            "multidispatch_status_lag_seconds",
            "From seeing a job change on a worker to having written that on the manager.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests = Counter(
            "multidispatch_api_requests",
            "Requests to API servers, watches aside.",
            ("cluster", "method", "code"),
            registry=registry,
        )
        self._latency = Histogram(
            "multidispatch_api_request_seconds",
            "How long API servers take to answer.",
            ("cluster",),
            buckets=_SECONDS,
            registry=registry,
        )
        self.leader = Gauge("multidispatch_leader", "1 on the replica that dispatches.", registry=registry)
        self.tasks = Gauge("multidispatch_tasks", "Tasks on the event loop.", registry=registry)
        self._collected = Counter(
            "multidispatch_gc_collected",
            "Orphaned jobs removed from workers.",
            ("cluster",),
            registry=registry,
        )
        self.held = Gauge(
            "multidispatch_gc_held_jobs",
            "Orphaned jobs that wait for an admin's decision.",
            registry=registry,
        )

    def track(self, workers: Collection[str]) -> None:
        """Only these workers have series from now on, whatever is still under way for a removed one."""
        for cluster in self._workers.difference(workers):
            for metric in (
                self._offers,
                self._commits,
                self._retries,
                self._requests,
                self._latency,
                self._collected,
            ):
                metric.remove_by_labels({"cluster": cluster})
        # Rare events start at zero, or rate() would miss the first.
        for cluster in set(workers) - self._workers:
            self._collected.labels(cluster)
            for reason in _RETRY_REASONS:
                self._retries.labels(cluster, reason)
        self._workers = frozenset(workers)

    def offered(self, workload: Workload, cluster: str) -> None:
        if cluster in self._workers:
            self._offers.labels(workload.cluster_queue, cluster, self._role).inc()

    def committed(self, workload: Workload, cluster: str) -> None:
        if cluster in self._workers:
            self._commits.labels(workload.cluster_queue, cluster, self._role).inc()

    def started(self, workload: Workload) -> None:
        if workload.reserved_at:
            # That time is by the clock of the manager's Kueue, which may be ahead of ours.
            self._dispatch_time.observe(max(time.time() - workload.reserved_at, 0))

    def mirrored(self, lag: float) -> None:
        self._status_lag.observe(lag)

    def retried(self, cluster: str, reason: str) -> None:
        # The reason comes from an annotation, which others can write.
        if cluster in self._workers and reason in _RETRY_REASONS:
            self._retries.labels(cluster, reason).inc()

    def collected(self, cluster: str) -> None:
        if cluster in self._workers:
            self._collected.labels(cluster).inc()

    def requested(self, cluster: str, method: str, code: str, seconds: float) -> None:
        if cluster == MANAGER or cluster in self._workers:
            self._requests.labels(cluster, method, code).inc()
            self._latency.labels(cluster).observe(seconds)
