"""The Kubernetes API, as far as the controller uses it. Each cluster is a path prefix on one TLS port."""

import asyncio
import gzip
import time
from contextlib import suppress

import orjson
from aiohttp import web

from hack.bench.simulation.cluster import KEPT_EVENTS, merged, with_managed_fields
from multidispatch.api import resources

SERVED = (
    resources.JOBS,
    resources.WORKLOADS,
    resources.ADMISSION_CHECKS,
    resources.CLUSTER_QUEUES,
    resources.COHORTS,
    resources.LOCAL_QUEUES,
    resources.MULTIKUEUE_CLUSTERS,
    resources.MULTIKUEUE_CONFIGS,
    resources.RESOURCE_FLAVORS,
    resources.DISPATCH_POLICIES,
    resources.WORKER_STATUSES,
)
DISCOVERY = orjson.dumps(
    {
        "items": [
            {
                "metadata": {"name": one.group},
                "versions": [
                    {"version": one.api_version.partition("/")[2], "resources": [{"resource": one.plural}]}
                ],
            }
            for one in SERVED
        ]
    }
)
COMPRESS_OVER = 128 << 10
"""As a real API server does."""
EXPIRED = b'{"type":"ERROR","object":{"code":410,"message":"too old resource version"}}\n'


class Server:
    def __init__(self, clusters):
        self._clusters = {cluster.name: cluster for cluster in clusters}
        self._lists = {}

    async def handle(self, request):
        _, name, *path = request.path.split("/")
        cluster, body = self._clusters[name], await request.read()
        plural, name, namespace = _target(path)
        await cluster.thawed.wait()
        await asyncio.sleep(cluster.latency / 2)
        if "watch" in request.query:
            return await _watch(request, cluster, cluster.collections[plural])
        cluster.requests[request.method, plural] += 1
        if not plural:
            status, answer = (304, b"") if request.headers.get("If-None-Match") else (200, DISCOVERY)
        elif request.method == "GET" and not name:
            status, answer = 200, self._page(cluster, plural, request.query)
        else:
            status, answer = _change(request, cluster, plural, name, namespace, body and orjson.loads(body))
        headers = {"ETag": "1", "Content-Type": "application/json"}
        if len(answer) > COMPRESS_OVER:
            answer, headers["Content-Encoding"] = gzip.compress(answer, compresslevel=1), "gzip"
        await asyncio.sleep(cluster.latency / 2)
        return web.Response(status=status, body=answer, headers=headers)

    def _page(self, cluster, plural, query):
        """Selectors are ignored: a simulated cluster holds nothing that they would leave out."""
        version, rest = self._lists.pop(query.get("continue"), None) or (
            cluster.version,
            list(cluster.collections[plural].objects.values()),
        )
        metadata, limit = {"resourceVersion": str(version)}, int(query["limit"])
        if rest[limit:]:
            metadata["continue"] = str(time.monotonic_ns())
            self._lists[metadata["continue"]] = version, rest[limit:]
        items = b",".join(with_managed_fields(plural, stored) for stored in rest[:limit])
        return b'{"metadata":%s,"items":[%s]}' % (orjson.dumps(metadata), items)


def _target(path):
    parts = path[2:] if path[0] == "api" else path[3:]
    namespace = ""
    if len(parts) > 2 and parts[0] == "namespaces":
        _, namespace, *parts = parts
    plural, name, *_ = *parts, "", ""
    return plural, name, namespace


def _change(request, cluster, plural, name, namespace, body):
    metadata = (body.get("metadata") or body.get("preconditions", {})) if body else {}
    old = cluster.get(plural, name or metadata["name"], namespace)
    applies = request.content_type == "application/apply-patch+yaml"
    if old is None and request.method != "POST" and (not applies or "uid" in metadata):
        return 404, b'{"message":"not found"}'
    guards = {key: metadata[key] for key in ("uid", "resourceVersion") if key in metadata}
    if old and (request.method == "POST" or not guards.items() <= old["metadata"].items()):
        return 409, b'{"message":"the object has been modified"}'
    if request.method == "GET":
        return 200, orjson.dumps(old)
    if request.method == "DELETE":
        new, answer = None, b'{"status":"Success"}'
        cluster.remove(plural, name, namespace)
    else:
        new = body if old is None else old | {"status": body["status"]} if applies else merged(old, body)
        answer = cluster.put(plural, new)
    cluster.on_write(plural, old, new)
    return 200, answer


async def _watch(request, cluster, collection):
    events, since = asyncio.Queue(), int(request.query["resourceVersion"])
    if len(collection.history) == KEPT_EVENTS and collection.history[0][0] > since:
        events.put_nowait((0, None))
    for version, line in collection.history:
        if version > since:
            events.put_nowait((0, line))
    collection.watches.add(events)
    response = web.StreamResponse()
    try:
        await response.prepare(request)
        with suppress(TimeoutError):
            async with asyncio.timeout(int(request.query["timeoutSeconds"])):
                await _send(events, response, cluster)
    except ConnectionError:
        pass  # The controller has gone.
    finally:
        collection.watches.discard(events)
    return response


async def _send(events, response, cluster):
    """Each event is a write of its own, as from a real server."""
    while True:
        due, line = await events.get()
        await cluster.thawed.wait()
        if (early := due - time.monotonic()) > 0:
            await asyncio.sleep(early)
        await response.write(line or EXPIRED)
        if line is None:
            return
