"""Stands in for the Kubernetes client. A request waits until the world lets it reach the server."""

from collections.abc import Callable
from dataclasses import dataclass

from multidispatch.api.objects import dig
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.kube.errors import ForbiddenError, NotFoundError
from tests.model.objects import clone
from tests.model.server import Server, merged
from tests.model.validation import job_status_errors, workload_errors


@dataclass
class Request:
    server: Server
    what: str
    perform: Callable

    def __await__(self):
        return (yield self)


def _selected(raw, selector):
    key, _, value = selector.partition("=")
    return not selector or dig(raw, "metadata.labels", {}).get(key) == value


class Client:
    def __init__(self, server, promises):
        self.server = server
        self._promises = promises

    async def pages(self, resource, namespace="", *, selector=""):
        items = [raw for raw in self.server.all(resource) if _selected(raw, selector)]
        yield {"metadata": {"resourceVersion": str(self.server.version)}, "items": items}

    async def watch(self, resource, namespace="", *, selector="", version, seconds):
        """Ends after one event, so that each cache lags by as much as the world likes."""
        for at, event, raw in self.server.events[resource]:
            if at > int(version):
                yield {"type": event if _selected(raw, selector) else "BOOKMARK", "object": clone(raw)}
                return

    def find(self, resource, name, namespace=""):
        return Request(self.server, f"get {resource.kind}", lambda: self.server.get(resource, name))

    def list_all(self, resource, namespace="", *, selector="", fields=""):
        def perform():
            return [raw for raw in self.server.all(resource) if _selected(raw, selector)]

        return Request(self.server, f"list {resource.kind}", perform)

    def create(self, resource, body):
        def perform():
            if resource in self.server.refuses:
                raise ForbiddenError(403, "denied by a policy")
            return self.server.create(resource, body)

        return Request(self.server, f"create {resource.kind}", perform)

    def patch(self, resource, name, namespace, patch, *, subresource=""):
        def perform():
            old = self.server.checked(resource, name, version=patch["metadata"].get("resourceVersion", ""))
            return self._save(resource, old, merged(old, patch))

        return Request(self.server, f"patch {resource.kind} {patch}", perform)

    def apply(self, resource, body, *, manager, subresource):
        """Under Kueue's field manager, what is left out is deleted."""

        def perform():
            metadata = body["metadata"]
            old = self.server.checked(
                resource, metadata["name"], wanted_uid=metadata["uid"], version=metadata["resourceVersion"]
            )
            status = {key: value for key, value in body["status"].items() if value != []}
            return self._save(resource, old, old | {"status": status})

        return Request(self.server, f"apply {resource.kind}", perform)

    def delete(self, resource, name, namespace="", *, uid="", version="", propagation="Background"):
        def perform():
            try:
                raw = self.server.checked(resource, name, wanted_uid=uid, version=version)
            except NotFoundError:
                return None
            self._promises.before_delete(self.server, resource, raw, guarded=bool(uid))
            return self.server.delete(resource, raw, propagation)

        return Request(self.server, f"delete {resource.kind} {uid}", perform)

    def _save(self, resource, old, new):
        errors = {JOBS: job_status_errors, WORKLOADS: workload_errors}[resource](old, new)
        self._promises.before_write(self.server, old, list(errors))
        return self.server.save(resource, new)
