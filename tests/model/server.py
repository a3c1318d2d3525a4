"""An API server in memory: versions, preconditions, finalizers and a log for watches."""

import time
from collections import defaultdict

from multidispatch.api.objects import timestamp
from multidispatch.api.resources import PODS
from multidispatch.kube.errors import ConflictError, NotFoundError
from tests.model.objects import clone, deleting, uid


def merged(old, patch):
    if not isinstance(patch, dict):
        return patch
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        if value is None:
            new.pop(key, None)
        else:
            new[key] = merged(new.get(key), value)
    return new


class Server:
    def __init__(self, name):
        self.name = name
        self.version = 1
        self.objects = defaultdict(dict)
        self.events = defaultdict(list)
        self.reachable = True
        self.refuses = set()
        """The resources that we may not create here."""
        self.full = False
        """Whether its Kueue is out of quota."""
        self._idle = {}

    def run(self, reaction):
        """Gives one of the cluster's own controllers a turn, unless it has seen all this before."""
        state = (self.version, self.full, PODS in self.refuses)
        if self._idle.get(reaction) == state:
            return None
        self._idle[reaction] = state
        return reaction(self)

    def get(self, resource, name):
        raw = self.objects[resource].get(name)
        return raw and clone(raw)

    def all(self, resource):
        return [clone(raw) for raw in self.objects[resource].values()]

    def create(self, resource, body):
        if body["metadata"]["name"] in self.objects[resource]:
            raise ConflictError(409, "already exists")
        raw = clone(body)
        raw["metadata"] |= {"uid": f"{self.name}-{self.version}", "creationTimestamp": timestamp(time.time())}
        return self._record("ADDED", resource, raw)

    def checked(self, resource, name, *, wanted_uid="", version=""):
        """The stored object, if the preconditions hold."""
        if not (raw := self.get(resource, name)):
            raise NotFoundError(404, "not found")
        if wanted_uid not in ("", uid(raw)) or version not in ("", raw["metadata"]["resourceVersion"]):
            raise ConflictError(409, "the object has been modified")
        return raw

    def save(self, resource, raw):
        if raw == self.objects[resource][raw["metadata"]["name"]]:
            return raw
        gone = deleting(raw) and not raw["metadata"].get("finalizers")
        return self._record("DELETED" if gone else "MODIFIED", resource, raw)

    def delete(self, resource, raw, propagation="Background"):
        """Returns the object if a finalizer keeps it."""
        metadata = raw["metadata"]
        finalizers = [one for one in metadata.get("finalizers", ()) if one != "foregroundDeletion"]
        metadata["finalizers"] = finalizers + ["foregroundDeletion"] * (propagation == "Foreground")
        metadata.setdefault("deletionTimestamp", timestamp(time.time()))
        saved = self.save(resource, raw)
        return saved if metadata["finalizers"] else None

    def _record(self, event, resource, raw):
        self.version += 1
        raw = clone(raw)
        raw["metadata"]["resourceVersion"] = str(self.version)
        self.objects[resource][raw["metadata"]["name"]] = raw
        if event == "DELETED":
            del self.objects[resource][raw["metadata"]["name"]]
        self.events[resource].append((self.version, event, raw))
        return clone(raw)
