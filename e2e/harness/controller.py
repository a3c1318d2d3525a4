"""A real `multidispatch run` process."""

import itertools
import json
import sys

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from multidispatch.sandbox.ports import LOOPBACK, free_port
from multidispatch.sandbox.probes import wait_until_ready

from .waiting import eventually

SETTINGS = {
    "workerLostTimeout": "30s",
    "startTimeout": "30s",
    "gcInterval": "1s",
    "podKinds": True,
    "logLevel": "debug",
    "logFormat": "json",
}
_numbers = itertools.count(1)


class Controller:
    def __init__(self, sandbox, **settings):
        """A setting that is None keeps the product's default."""
        self._sandbox = sandbox
        self.address = f"{LOOPBACK}:{free_port()}"
        self.settings = {
            "healthAddress": self.address,
            "webhookAddress": f"{LOOPBACK}:{sandbox.webhook_port}",
            "webhookCertDir": str(sandbox.webhook_cert_dir),
            **SETTINGS,
            **settings,
        }
        self.process = None
        self._logs = []

    def launch(self):
        path = self._sandbox.folder / f"controller-{next(_numbers)}.json"
        path.write_text(json.dumps({key: one for key, one in self.settings.items() if one is not None}))
        command = [sys.executable, "-m", "multidispatch", "run", "--config", path]
        self.process = self._sandbox.group.start("multidispatch", command, path.with_suffix(".log"))
        self._logs.append(self.process.log)
        return self

    async def start(self):
        await wait_until_ready(self.launch().process, self.address)
        return self

    def kill(self):
        self.process.kill()

    def signal(self, number):
        self.process.child.send_signal(number)

    async def exit_status(self):
        await eventually(lambda: not self.process.running, "the controller to exit")
        return self.process.child.returncode

    def log(self):
        return "".join(path.read_text() for path in self._logs)

    async def get(self, path):
        async with aiohttp.ClientSession() as session, session.get(f"http://{self.address}{path}") as answer:
            return answer.status, await answer.text()

    async def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families((await self.get("/metrics"))[1])
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
