"""An independent record of where Pods ran, taken from the API servers' watch streams."""

import math
import time
from dataclasses import dataclass
from itertools import combinations

from multidispatch.api.resources import PODS
from multidispatch.kube.informer import Informer


@dataclass
class PodRun:
    cluster: str
    namespace: str
    job: str
    owner: str
    """The UID of the Pod's controller, which differs from one run of a job to the next."""
    started: float
    ended: float = math.inf
    succeeded: bool = False


class Witness:
    def __init__(self, clusters, shared_etcd):
        self.pods = {}
        # Clusters on one etcd share its revisions, which order their events exactly.
        self._clock = (lambda pod: int(pod["metadata"]["resourceVersion"])) if shared_etcd else _wall_clock
        self.informers = [Informer(cluster.client, PODS, lambda pod: pod) for cluster in clusters]
        for cluster, informer in zip(clusters, self.informers, strict=True):
            informer.on_change.append(lambda change, name=cluster.name: self._see(name, change))

    def of(self, namespace, job=None):
        return [pod for pod in self.pods.values() if pod.namespace == namespace and job in (None, pod.job)]

    def runs(self, namespace, job):
        """The cluster of each run of the job, in order."""
        pods = sorted(self.of(namespace, job), key=lambda pod: pod.started)
        return [cluster for cluster, _ in dict.fromkeys((pod.cluster, pod.owner) for pod in pods)]

    def overlaps(self, namespace):
        """The jobs that had Pods on two clusters at once."""
        by_job = {}
        for pod in self.of(namespace):
            by_job.setdefault(pod.job, []).append(pod)
        return {
            job
            for job, pods in by_job.items()
            for one, other in combinations(pods, 2)
            if one.cluster != other.cluster and one.started < other.ended and other.started < one.ended
        }

    def _see(self, cluster, change):
        pod = change.latest
        metadata, phase = pod["metadata"], pod["status"].get("phase")
        if not pod["spec"].get("nodeName"):
            return
        owner = next(iter(metadata.get("ownerReferences", ())), metadata)
        run = self.pods.setdefault(
            metadata["uid"],
            PodRun(cluster, metadata["namespace"], owner["name"], owner["uid"], self._clock(pod)),
        )
        if change.new is None or phase in ("Succeeded", "Failed"):
            run.ended = min(run.ended, self._clock(pod))
            run.succeeded = phase == "Succeeded"


def _wall_clock(_):
    return time.monotonic()
