"""The Pods of one run. Labels only narrow the search, since anyone can write them: owners decide."""

from collections.abc import Iterable
from typing import NamedTuple

from multidispatch.api import names
from multidispatch.api.logs import OWNERS
from multidispatch.api.objects import dig, kind_name
from multidispatch.api.resources import PODS, Json
from multidispatch.kinds.base import MAX_LABEL_LENGTH, Kind
from multidispatch.kube.client import Client, selector_for
from multidispatch.server.logs.runs import Run

LONGEST_CHAIN = 5


class Found(NamedTuple):
    pods: list[Json]
    ended: bool
    """Whether the job will make no more."""


class RunPods:
    def __init__(self, run: Run, worker: Client, kinds: Iterable[Kind]) -> None:
        self._run = run
        self._worker = worker
        self._namespace = run.workload.namespace
        resources = (*OWNERS, *(kind.resource for kind in kinds))
        self._resources = {kind_name(one.api_version, one.kind): one for one in resources}
        self._descends: dict[str, bool] = {}
        """By UID, for the copy and for each owner that we have looked up."""

    async def find(self) -> Found | None:
        """None if the job is not on the worker."""
        kind, copies = self._run.kind, await self._copies()
        if not copies:
            return None
        ended = all(kind.result(copy) for copy in copies)
        if kind.resource == PODS:
            return Found(copies, ended)
        self._descends[copies[0]["metadata"]["uid"]] = True
        pods = {
            pod["metadata"]["name"]: pod
            for labels in _selectors(kind, copies[0])
            async for page in self._worker.pages(PODS, self._namespace, selector=selector_for(labels))
            for pod in page["items"]
            if await self._is_owned(pod, LONGEST_CHAIN)
        }
        return Found(list(pods.values()), ended)

    async def _copies(self) -> list[Json]:
        run, job = self._run, self._run.workload.job
        if job.is_pod_group:
            pages = self._worker.pages(PODS, job.namespace, selector=f"{names.ORIGIN}={run.origin}")
            return [pod async for page in pages for pod in page["items"] if run.is_copy(pod)]
        raw = await self._worker.find(run.kind.resource, job.name, job.namespace)
        return [raw] if raw and run.is_copy(raw) else []

    async def _is_owned(self, raw: Json, steps: int) -> bool:
        for reference in dig(raw, "metadata.ownerReferences", ()):
            uid = reference["uid"]
            if uid not in self._descends and steps:
                owner = await self._owner(reference)
                self._descends[uid] = owner is not None and await self._is_owned(owner, steps - 1)
            if self._descends.get(uid):
                return True
        return False

    async def _owner(self, reference: Json) -> Json | None:
        resource = self._resources.get(kind_name(reference["apiVersion"], reference["kind"]))
        owner = await self._worker.find(resource, reference["name"], self._namespace) if resource else None
        return owner if dig(owner, "metadata.uid") == reference["uid"] else None


def _selectors(kind: Kind, copy: Json) -> list[dict[str, str]]:
    """A kind that has no label to go by gets an empty one, which finds every Pod of the namespace."""
    name = copy["metadata"]["name"]
    helpers = (
        [{kind.helper_pod_label: name}] if kind.helper_pod_label and len(name) <= MAX_LABEL_LENGTH else []
    )
    return [kind.pod_selector(copy), *helpers]
