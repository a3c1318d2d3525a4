"""The real logs API, between a client with the front proxy's certificate and one mock for both clusters."""

import json
from contextlib import asynccontextmanager
from functools import cache

from aiohttp import web

from multidispatch.api import names
from multidispatch.api.logs import AUTHENTICATION, RUNS
from multidispatch.api.record import Source
from multidispatch.api.resources import CONFIG_MAPS, JOBS, MULTIKUEUE_CLUSTERS, PODS, SECRETS, WORKLOADS
from multidispatch.api.settings import Settings
from multidispatch.kinds.registry import load_kinds
from multidispatch.kube.client import Client, path_of
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.sandbox import queues
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.server.logs.runs import Runs
from multidispatch.server.logs.serve import serving_logs
from multidispatch.server.tls import ServingCertificate
from tests.dashboard.manager import workload
from tests.kube.mock import authority, kubeconfig, server, status

PATH = path_of(RUNS, "team", "wl-train", "log")
ALICE = {"X-Remote-User": "alice"}


@cache  # Issuing one takes longer than most of these tests.
def client_pair(ca, name):
    return authority(ca).issue_client(name)


@cache
def serving_pair():
    return authority().issue_serving(LOOPBACK)


class Clusters:
    def __init__(self):
        self.objects = {}
        self.reviews = []
        self.port = free_port()
        self.trust("front-proxy")
        self.workload = self.put(WORKLOADS, workload("train"))
        self.workload["metadata"]["resourceVersion"] = "1"
        self.job = self.copy(JOBS)

    def put(self, resource, body):
        metadata = body["metadata"]
        self.objects[path_of(resource, metadata.get("namespace", ""), metadata["name"])] = body
        return body

    def trust(self, ca):
        data = {
            "requestheader-client-ca-file": authority(ca).certificate.decode(),
            "requestheader-allowed-names": '["proxy"]',
            "requestheader-username-headers": '["X-Remote-User"]',
            "requestheader-group-headers": '["X-Remote-Group"]',
            "requestheader-extra-headers-prefix": '["X-Remote-Extra-"]',
        }
        self.put(CONFIG_MAPS, CONFIG_MAPS.new(AUTHENTICATION, "kube-system", data=data))

    def add(self, resource, name, owner=None, **metadata):
        body = resource.new(name, "team", spec={})
        body["metadata"] |= {"uid": f"{resource.kind}-{name}", "creationTimestamp": "", **metadata}
        if owner:
            reference = {
                key: (owner | owner["metadata"])[key] for key in ("apiVersion", "kind", "name", "uid")
            }
            body["metadata"]["ownerReferences"] = [reference]
        if resource == PODS:
            container = {"name": "main", "restartCount": 0, "state": {"running": {}}}
            body |= {"spec": {"containers": [{"name": "main"}]}, "status": {"containerStatuses": [container]}}
        return self.put(resource, body)

    def copy(self, resource, name="train", **source):
        mark = Source(**{"manager": "us", "cluster": "east", "uid": "job", "kind": "", "name": ""} | source)
        return self.add(
            resource, name, labels={names.ORIGIN: "multikueue"}, annotations={names.SOURCE: mark.encode()}
        )

    def own_workload(self, resource):
        self.workload["metadata"]["ownerReferences"][0] |= {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
        }

    async def log(self, request):
        return web.Response(text="hello\n")

    async def __call__(self, request):
        if request.method == "POST":
            self.reviews.append((await request.json())["spec"])
            return web.json_response({"status": {"allowed": self.reviews[-1]["user"] != "mallory"}})
        if request.path.endswith("/log"):
            return await self.log(request)
        if request.path.endswith("/pods"):  # Selectors are ignored, as if every Pod had forged labels.
            pods = [one for one in self.objects.values() if one["kind"] == "Pod"]
            return web.json_response({"metadata": {}, "items": pods})
        return web.json_response(self.objects[request.path]) if request.path in self.objects else status(404)

    def client(self, ca="front-proxy", name="proxy"):
        pair = client_pair(ca, name) if ca else None
        identity = Identity(None, pair.certificate, pair.key) if pair else Identity()
        return Client(Endpoint(f"https://{LOOPBACK}:{self.port}", identity, authority().certificate))

    async def read(self, headers=ALICE, client=None, **query):
        async with client or self.client() as proxy:
            _, content = await proxy.transport.exchange("GET", PATH, query=query, headers=headers, timeout=20)
        return content.decode()

    @asynccontextmanager
    async def open(self, headers=ALICE, **query):
        async with (
            self.client() as proxy,
            proxy.transport.open("GET", PATH, query=query, headers=headers, timeout=20) as response,
        ):
            yield response.content

    @asynccontextmanager
    async def serving(self):
        certificate, pair = ServingCertificate(), serving_pair()
        self.certificate = certificate
        certificate.use(pair.certificate, pair.key)
        settings = Settings(logs_address=f"{LOOPBACK}:{self.port}", pod_kinds=True)
        async with (
            server(self, certificate.context) as url,
            Client(Endpoint(url, Identity(), authority().certificate)) as manager,
        ):
            self.put(SECRETS, queues.kubeconfig_secret("east", json.dumps(kubeconfig({"server": url}))))
            self.put(MULTIKUEUE_CLUSTERS, queues.multikueue_cluster("east", "east"))
            async with serving_logs(Runs(manager, "us", settings, load_kinds(settings)), certificate):
                yield self
