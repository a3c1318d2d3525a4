"""From the name of a Workload to the worker that runs its job.

Only the leader has caches and connections, and any replica may be asked, so everything is read afresh.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from multidispatch.api import names
from multidispatch.api.multikueue import ClusterProfile, KubeconfigSecret, MultiKueueCluster
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.record import Source
from multidispatch.api.resources import CLUSTER_PROFILES, MULTIKUEUE_CLUSTERS, SECRETS, WORKLOADS, Json
from multidispatch.api.settings import Settings
from multidispatch.api.workload import Workload
from multidispatch.fleet.credentials import UnusableClusterError, endpoint_of
from multidispatch.kinds.base import Kind
from multidispatch.kinds.registry import why_unknown
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.server.logs.errors import NOT_YET, RefusedError


@dataclass(frozen=True)
class Run:
    workload: Workload
    kind: Kind
    cluster: str
    endpoint: Endpoint
    manager_id: str
    origin: str

    def is_copy(self, raw: Json) -> bool:
        """Whether we made this object on the worker from this very job, and not from a namesake."""
        labels, annotations = dig(raw, "metadata.labels", {}), dig(raw, "metadata.annotations", {})
        if labels.get(names.ORIGIN) != self.origin or self.kind.key(raw) != self.workload.job:
            return False
        if names.SOURCE not in annotations:
            # Taken over from Kueue's own MultiKueue. A Workload's name holds a hash of its job's UID.
            return bool(self.workload.name == (annotations | labels).get(names.PREBUILT_WORKLOAD))
        source = Source.decode(annotations[names.SOURCE])
        return (
            source is not None and source.manager == self.manager_id and source.uid in self.workload.job_uids
        )


@dataclass(frozen=True)
class Runs:
    manager: Client
    manager_id: str
    settings: Settings
    kinds: Mapping[str, Kind]

    async def find(self, name: str, namespace: str) -> Run:
        raw = await self.manager.find(WORKLOADS, name, namespace)
        if raw is None:
            message = f"there is no Workload {name} in namespace {namespace}; see `multidispatch jobs`"
            raise RefusedError(HTTPStatus.NOT_FOUND, message)
        workload = Workload.of(raw)
        if (kind := self.kinds.get(workload.job.kind)) is None:
            raise RefusedError(HTTPStatus.BAD_REQUEST, why_unknown(workload.job.kind))
        if (run := workload.record.run) is None:
            message = f"{workload.job} is not on a worker; `multidispatch explain` says why"
            # A Workload that is admitted and has no record runs on the manager, or under another dispatcher.
            hopeless = (
                workload.finished
                or not workload.active
                or ("Admitted" in true_conditions(raw) and not workload.record.attempts)
            )
            raise RefusedError(HTTPStatus.NOT_FOUND if hopeless else NOT_YET, message)
        try:
            endpoint = await self._endpoint(run.cluster)
        except UnusableClusterError:
            # Its text describes an admin's Secret.
            message = f"{run.cluster} has no usable credentials; ask an admin to run `multidispatch check`"
            raise RefusedError(HTTPStatus.BAD_GATEWAY, message) from None
        return Run(workload, kind, run.cluster, endpoint, self.manager_id, self.settings.own_origin)

    async def _endpoint(self, name: str) -> Endpoint:
        if not name or (raw := await self.manager.find(MULTIKUEUE_CLUSTERS, name)) is None:
            raise RefusedError(HTTPStatus.NOT_FOUND, f"{name} has left the fleet, and the job's logs with it")
        cluster, namespace = MultiKueueCluster.model_validate(raw), self.settings.namespace
        secret, profile = None, None
        if cluster.profile:
            found = await self.manager.find(CLUSTER_PROFILES, cluster.profile, namespace)
            profile = ClusterProfile.model_validate(found) if found else None
        elif cluster.location_type == "Secret":
            found = await self.manager.find(SECRETS, cluster.location, namespace)
            secret = KubeconfigSecret.of(found) if found else None
        return endpoint_of(cluster, secret, profile, self.settings)
