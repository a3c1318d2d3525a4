"""A simulated manager and workers, and the real controller in a process of its own."""

import asyncio
import itertools
import json
import re
import ssl
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import orjson
import psutil
from aiohttp import web

from hack.bench.figures import cpu_seconds
from hack.bench.simulation import objects
from hack.bench.simulation.cluster import Cluster
from hack.bench.simulation.kueue import ManagerKueue, WorkerKueue
from hack.bench.simulation.server import Server
from multidispatch.api.resources import DISPATCH_POLICIES
from multidispatch.kube.certificates import Authority
from multidispatch.sandbox import kubeconfig, queues
from multidispatch.sandbox.files import write_pair, write_private
from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready
from multidispatch.sandbox.processes import ProcessGroup
from multidispatch.server.registration import MUTATE_PATH

POLICY = {"clusterSelector": {}, "bestFit": {"scoring": "Spread"}}
"""The default scoring would fill the first workers and leave the rest idle, which is the easier case."""
QUIET = 0.1
"""The share of a core below which the controller has nothing left to do."""


def writes_in(requests):
    return sum(count for (method, _), count in requests.items() if method != "GET")


class SimulatedFleet:
    def __init__(self, workers, *, latency, worker_cpus, manager_cpus, shapes=1):
        """`worker_cpus` is shared out evenly. Jobs come in as many sizes as `shapes`, in turn."""
        self.manager = ManagerKueue(Cluster("manager", latency), manager_cpus)
        self.workers = [
            WorkerKueue(Cluster(f"worker-{number + 1}", latency), worker_cpus // workers)
            for number in range(workers)
        ]
        self.controller = None
        self._shapes = shapes
        self._numbers = itertools.count()
        self._authority = Authority.create("simulation")
        self._port, self._health, self._webhook = (f"{LOOPBACK}:{free_port()}" for _ in range(3))

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            self._folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="multidispatch-bench-"))
            )
            await self._serve(stack)
            trust = ssl.create_default_context(cadata=self._authority.certificate.decode())
            session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust), raise_for_status=True)
            self._session = await stack.enter_async_context(session)
            self._group = stack.enter_context(ProcessGroup())
            self._join_workers()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def start_controller(self):
        """In place of the one that runs. Returns when its webhook serves."""
        if self.controller:
            self.controller.kill()
        settings = {
            "kubeconfig": str(write_private(self._folder / "kubeconfig", self._kubeconfig(self.manager))),
            "healthAddress": self._health,
            "webhookAddress": self._webhook,
            "webhookCertDir": str(self._folder),
        }
        path = write_private(self._folder / "settings.json", json.dumps(settings))
        command = [sys.executable, "-m", "multidispatch", "run", "--config", path]
        self.controller = self._group.start("multidispatch", command, self._folder / f"{time.time()}.log")
        await wait_until_ready(self.controller, self._health)

    def new_job(self, run_for):
        number = next(self._numbers)
        return objects.job(f"train-{number}", run_for, mebibytes=1024 - number % self._shapes)

    async def run_job(self, run_for):
        job = self.new_job(run_for)
        await self.call_webhook(job)
        await self.manager.submit(job)

    async def call_webhook(self, job):
        review = {"request": {"uid": "review", "namespace": objects.NAMESPACE, "object": job}}
        async with self._session.post(
            f"https://{self._webhook}{MUTATE_PATH}", data=orjson.dumps(review)
        ) as answer:
            await answer.read()

    async def get(self, path):
        async with self._session.get(f"http://{self._health}{path}") as answer:
            return await answer.text()

    async def until_quiet(self):
        """Quiet for longer than any pause that the controller makes before a write."""
        calm = 0
        while calm < 6:
            before = self.cpu_seconds()
            await asyncio.sleep(1)
            calm = calm + 1 if self.cpu_seconds() - before < QUIET else 0

    def cpu_seconds(self):
        self.controller.check_running()
        return cpu_seconds(self.controller.pid)

    def megabytes(self):
        return psutil.Process(self.controller.pid).memory_info().rss / 1e6

    def peak_megabytes(self):
        status = Path(f"/proc/{self.controller.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6

    def take_requests(self):
        """Those made since the last call, to the manager and to the workers."""
        counts = []
        for side in ([self.manager], self.workers):
            counts.append(sum((one.cluster.requests for one in side), Counter()))
            for one in side:
                one.cluster.requests.clear()
        return counts

    async def _serve(self, stack):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*write_pair(self._folder, self._authority.issue_serving(LOOPBACK)))
        server = Server(one.cluster for one in (self.manager, *self.workers))
        runner = web.ServerRunner(
            web.Server(server.handle, access_log=None, handler_cancellation=True), shutdown_timeout=0.1
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(
            runner, LOOPBACK, int(self._port.partition(":")[2]), ssl_context=tls, backlog=4096
        ).start()

    def _join_workers(self):
        put = self.manager.cluster.put
        for worker in self.workers:
            name = worker.cluster.name
            put("secrets", queues.kubeconfig_secret(name, self._kubeconfig(worker)))
            put("multikueueclusters", queues.multikueue_cluster(name, name))
        put("multikueueconfigs", queues.multikueue_config("workers", [self.workers[0].cluster.name]))
        put("dispatchpolicies", DISPATCH_POLICIES.new("workers", spec=POLICY))
        put("admissionchecks", queues.admission_check(queues.CHECK, "workers"))

    def _kubeconfig(self, kueue):
        name = kueue.cluster.name
        server = f"https://{self._port}/{name}"
        return kubeconfig.render(kubeconfig.Context(name, server, self._authority.certificate, "token"))
