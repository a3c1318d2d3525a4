"""One simulated cluster's objects, and the watches on them."""

import asyncio
import time
import uuid
from collections import Counter, defaultdict, deque

import orjson

from multidispatch.api.objects import timestamp

KEPT_EVENTS = 2000
_managed_fields = {}


class Collection:
    """The objects of one resource, kept as JSON: as dictionaries they would not fit in memory."""

    def __init__(self):
        self.objects = {}
        self.history = deque(maxlen=KEPT_EVENTS)
        self.watches = set()


class Cluster:
    def __init__(self, name, latency):
        self.name = name
        self.latency = latency
        """Seconds for a round trip. An event takes half of that."""
        self.version = 1
        self.collections = defaultdict(Collection)
        self.requests = Counter()
        """By method and resource. The health probe has no resource."""
        self.on_write = lambda plural, old, new: None
        """Told of each write that came over the network."""
        self.thawed = asyncio.Event()
        self.thawed.set()

    def get(self, plural, name, namespace=""):
        stored = self.collections[plural].objects.get((namespace, name))
        return orjson.loads(stored) if stored else None

    def put(self, plural, body):
        """Creates or replaces the object. Returns it as the server would send it."""
        metadata = body["metadata"]
        is_new = "uid" not in metadata
        if is_new:
            metadata |= {
                "uid": str(uuid.uuid4()),
                "creationTimestamp": timestamp(time.time()),
                "generation": 1,
            }
        stored = self.collections[plural].objects[_key_of(body)] = self._encode(body)
        return self._announce(plural, b"ADDED" if is_new else b"MODIFIED", stored)

    def edit(self, plural, name, namespace, patch):
        """A merge patch, unless the object is gone."""
        if old := self.get(plural, name, namespace):
            self.put(plural, merged(old, patch))

    def remove(self, plural, name, namespace=""):
        if body := self.get(plural, name, namespace):
            del self.collections[plural].objects[namespace, name]
            self._announce(plural, b"DELETED", self._encode(body))

    def expire_watches(self):
        """As after a compaction in etcd: every client must list again."""
        for collection in self.collections.values():
            for watch in collection.watches:
                watch.put_nowait((0, None))

    def _encode(self, body):
        self.version += 1
        body["metadata"]["resourceVersion"] = str(self.version)
        # A copy, because orjson's result keeps the whole of its buffer.
        return bytes(memoryview(orjson.dumps({"metadata": None} | body)))

    def _announce(self, plural, kind, stored):
        collection, sent = self.collections[plural], with_managed_fields(plural, stored)
        line = b'{"type":"%s","object":%s}\n' % (kind, sent)
        collection.history.append((self.version, line))
        for watch in collection.watches:
            watch.put_nowait((time.monotonic() + self.latency / 2, line))
        return sent


def merged(old, patch):
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    both = old | {key: merged(old.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in both.items() if value is not None}


def with_managed_fields(plural, stored):
    """They are about half of a real object, and the controller must parse them. Only their size matters."""
    similar = (plural, len(stored) // 200)
    if similar not in _managed_fields:
        entry = {"manager": "kueue", "operation": "Update", "fieldsV1": _fields(orjson.loads(stored))}
        _managed_fields[similar] = b'{"metadata":{"managedFields":%s,' % orjson.dumps([entry])
    return stored.replace(b'{"metadata":{', _managed_fields[similar], 1)


def _fields(value):
    if isinstance(value, list):
        return {f'k:{{"name":"{position}"}}': _fields(entry) for position, entry in enumerate(value)}
    return (
        {".": {}} | {f"f:{key}": _fields(one) for key, one in value.items()}
        if isinstance(value, dict)
        else {}
    )


def _key_of(body):
    return body["metadata"].get("namespace", ""), body["metadata"]["name"]
