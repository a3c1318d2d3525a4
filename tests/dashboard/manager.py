"""A manager that serves lists, watches and one log."""

import asyncio
import itertools
from collections import defaultdict

import orjson
from aiohttp import web

from multidispatch.api import names
from multidispatch.api.objects import timestamp
from multidispatch.api.record import Record, Run
from multidispatch.api.resources import WORKER_STATUSES, WORKLOADS
from multidispatch.kinds.registry import plural_of
from tests.kube.mock import status

CREATED = 1_700_000_000


def workload(name, state="Running", cluster="east", namespace="team", kind="Job", message="", number=0):
    def condition(kind, reason=""):
        return {
            "type": kind,
            "status": "True",
            "reason": reason,
            "message": message,
            "lastTransitionTime": timestamp(CREATED),
        }

    body = WORKLOADS.new(f"wl-{name}", namespace, spec={"queueName": "queue", "podSets": []}, status={})
    body["metadata"] |= {
        "uid": f"uid-{number}",
        "creationTimestamp": timestamp(CREATED + number),
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": kind, "name": name, "uid": "job"}],
    }
    if state != "Queued":
        check = {"name": "dispatch", "state": "Pending", "message": message}
        body["status"] = {"conditions": [condition("QuotaReserved")], "admissionChecks": [check]}
    if state in ("Running", "Succeeded", "Failed"):
        run = Run(cluster=cluster, copy_uid="copy", check="dispatch", origin="multikueue")
        body["metadata"]["annotations"] = {names.RECORD: Record(run=run).encode()}
    if state in ("Succeeded", "Failed"):
        body["status"]["conditions"].append(condition("Finished", state))
    return body


def worker(name, used=1, health="Ready", message="", resource="cpu"):
    quota = {
        "clusterQueue": "q",
        "flavor": "f",
        "resource": resource,
        "nominal": "4",
        "used": str(used),
        "free": "0",
    }
    body = WORKER_STATUSES.new(name, status={"health": health, "message": message, "quotas": [quota]})
    body["metadata"]["uid"] = name
    return body


class Manager:
    def __init__(self):
        self.forbidden = set()
        self.methods = set()
        self.log = b"[pod/train-x/main] hello\n"
        self._objects = defaultdict(dict)
        self._events = defaultdict(asyncio.Queue)
        self._versions = itertools.count(1)

    def put(self, *bodies, event="MODIFIED"):
        for body in bodies:
            plural = plural_of(body["kind"])
            body["metadata"]["resourceVersion"] = str(next(self._versions))
            self._objects[plural][body["metadata"]["uid"]] = body
            if plural in self._events:
                self._events[plural].put_nowait({"type": event, "object": body})

    def revoke(self, plural):
        self.forbidden.add(plural)
        self._events[plural].put_nowait({"type": "ERROR", "object": {"code": 410}})

    async def __call__(self, request):
        self.methods.add(request.method)
        plural = request.path.rpartition("/")[2]
        if plural in self.forbidden:
            return status(403, f"{plural} is forbidden")
        if plural == "log":
            return web.Response(body=self.log)
        events = self._events[plural]
        if "watch" not in request.query:
            metadata = {"resourceVersion": str(next(self._versions))}
            return web.Response(
                body=orjson.dumps({"metadata": metadata, "items": [*self._objects[plural].values()]})
            )
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(orjson.dumps(await events.get()) + b"\n")
