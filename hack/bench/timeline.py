"""When each step of a job's life showed on each cluster, by one clock: that of this process."""

import statistics
import time

from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.kube.informer import Informer

MIRRORED = ("active", "ready", "succeeded")


class Timeline:
    def __init__(self, manager, workers, namespace):
        self._on_manager, self._on_workers = {}, {}
        self.informers = [
            Informer(manager.client, WORKLOADS, self._see_workload, namespace=namespace),
            Informer(manager.client, JOBS, _job_watcher(self._on_manager), namespace=namespace),
        ]
        self._remote = [
            Informer(worker.client, resource, view, namespace=namespace)
            for worker in workers
            for resource, view in ((JOBS, _job_watcher(self._on_workers)), (WORKLOADS, lambda _: True))
        ]
        self.informers += self._remote

    def is_over(self, jobs):
        """Whether their results are on the manager, and nothing is left on any worker."""
        finished = all((job, "succeeded") in self._on_manager for job in jobs)
        return finished and not any(any(informer) for informer in self._remote)

    def time_to_dispatch(self, jobs):
        return statistics.median(
            self._on_workers[job, "created"] - self._on_manager[job, "quota"] for job in jobs
        )

    def status_lag(self, jobs, steps=MIRRORED):
        """A step that the manager never showed counts until the job's result replaced it."""
        return statistics.median(
            self._on_manager.get((job, step), self._on_manager[job, "succeeded"])
            - self._on_workers[job, step]
            for job in jobs
            for step in steps
            if (job, step) in self._on_workers
        )

    def _see_workload(self, workload):
        if "QuotaReserved" in true_conditions(workload):
            job = workload["metadata"]["ownerReferences"][0]["name"]
            self._on_manager.setdefault((job, "quota"), time.monotonic())


def _job_watcher(times):
    def see(job):
        steps = {
            "created": True,
            "active": dig(job, "status.active"),
            "ready": dig(job, "status.ready"),
            "succeeded": "Complete" in true_conditions(job),
        }
        for step in filter(steps.get, steps):
            times.setdefault((job["metadata"]["name"], step), time.monotonic())
        return True

    return see
