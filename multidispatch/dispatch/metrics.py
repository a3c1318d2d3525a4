"""What dispatch counts. No label grows with the number of jobs."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from multidispatch.api.workload import Workload

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_MINUTES = (0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, 7200)


class Metrics:
    def __init__(self, *, elected: bool) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._role = "leader" if elected else "standalone"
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
        self.collected = Counter(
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

    def offered(self, workload: Workload, cluster: str) -> None:
        self._offers.labels(workload.cluster_queue, cluster, self._role).inc()

    def committed(self, workload: Workload, cluster: str) -> None:
        self._commits.labels(workload.cluster_queue, cluster, self._role).inc()

    def started(self, workload: Workload) -> None:
        if workload.reserved_at:
            self._dispatch_time.observe(time.time() - workload.reserved_at)

    def retried(self, cluster: str, reason: str) -> None:
        self._retries.labels(cluster, reason).inc()

    def requested(self, cluster: str, method: str, code: str, seconds: float) -> None:
        self._requests.labels(cluster, method, code).inc()
        self._latency.labels(cluster).observe(seconds)
