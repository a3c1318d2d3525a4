"""Runs many Jobs on a sandbox under seeded faults, and judges from the API servers' own records.

python -m hack.chaos [--jobs 500] [--faults 50] [--seed 1]
"""

import argparse
import asyncio
import math
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from e2e.harness.fleet import sandbox_fleet
from e2e.harness.proxy import hang_up
from e2e.harness.waiting import eventually
from e2e.harness.world import World
from multidispatch.api import names
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.kube.errors import KubeError
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import running
from multidispatch.sandbox.pods import STOP_AFTER

WORKER_CPUS = 12
IN_FLIGHT = 45
SETTLE_TIMEOUT = 180
STREAMS = 2
"""Faults come in this many streams, so that a kill or an eviction can fall within a partition."""


class Faults:
    """Each method is one fault, and returns when it is over."""

    def __init__(self, world, dice, restarting):
        self._restarting = restarting
        self._world = world
        self._dice = dice

    async def kill_the_controller(self):
        async with self._restarting:
            self._world.controller.kill()
            await asyncio.sleep(self._dice.uniform(0, 2))
            await self._world.controller.start()

    async def cut_a_cluster_off(self):
        await self._for_a_while(lambda proxy: proxy.cut())

    async def freeze_a_cluster(self):
        await self._for_a_while(lambda proxy: proxy.freeze())

    async def lose_replies(self):
        async def fault(request, forward):
            response = await forward()
            return response if request.method == "GET" else hang_up(request)

        await self._for_a_while(lambda proxy: proxy.inject(fault))

    async def evict_on_the_manager(self):
        client, namespace = self._world.manager.client, self._world.namespace
        victims = await self._admitted_on(self._world.manager)
        for active in (False, True):
            for name in victims:
                await client.patch(WORKLOADS, name, namespace, {"spec": {"active": active}})
            await asyncio.sleep(self._dice.uniform(0, 2))

    async def evict_on_a_worker(self):
        worker = self._dice.choice(self._world.workers)
        for name in await self._admitted_on(worker):
            with suppress(KubeError):
                await worker.client.patch(WORKLOADS, name, self._world.namespace, {"spec": {"active": False}})

    async def delete_workloads_on_a_worker(self):
        worker = self._dice.choice(self._world.workers)
        for name in await self._admitted_on(worker):
            await worker.client.delete(WORKLOADS, name, self._world.namespace)

    async def _admitted_on(self, cluster):
        workloads = await cluster.client.list_all(WORKLOADS, self._world.namespace)
        live = [
            one for one in workloads if true_conditions(one).keys() & {"Admitted", "Finished"} == {"Admitted"}
        ]
        return [one["metadata"]["name"] for one in self._dice.sample(live, min(4, len(live)))]

    async def _for_a_while(self, begin):
        proxy = self._dice.choice(list(self._world.proxies.values()))
        begin(proxy)
        await asyncio.sleep(self._dice.uniform(1, 8))  # Often longer than the lost timeout.
        proxy.heal()


def result_of(job):
    return next((name for name in ("Complete", "Failed") if name in true_conditions(job)), None)


class Chaos:
    def __init__(self, world, options):
        self._world = world
        self._options = options
        self._expected = {}
        self._faults = Counter()
        self._restarting = asyncio.Lock()
        self._local = Informer(world.manager.client, JOBS, lambda job: job, namespace=world.namespace)
        self._remote = [
            Informer(worker.client, JOBS, lambda job: job, namespace=world.namespace)
            for worker in world.workers
        ]
        self._finished_at = {}
        for informer in self._remote:
            informer.on_change.append(self._note_result)

    async def run(self):
        async with running(self._local.run(), *(informer.run() for informer in self._remote)):
            streams = (self._misbehave(stream) for stream in range(STREAMS))
            with suppress(TimeoutError):  # Jobs that are stuck must still reach the verdict.
                async with asyncio.timeout(
                    SETTLE_TIMEOUT + 3 * self._options.jobs + 10 * self._options.faults
                ):
                    await asyncio.gather(self._submit(), *streams)
            with suppress(AssertionError):
                await eventually(self._settled, timeout=SETTLE_TIMEOUT)
            return await self._verdict()

    def _note_result(self, change):
        metadata = change.latest["metadata"]
        if result_of(change.latest) and "deletionTimestamp" not in metadata:
            self._finished_at.setdefault(metadata["name"], int(metadata["resourceVersion"]))

    def _done(self):
        return sum(bool(result_of(job)) for job in self._local)

    def _is_due(self, number):
        """Keeps jobs in flight for as long as there are faults to come."""
        behind = number * self._options.faults < (self._faults.total() + 2 * STREAMS) * self._options.jobs
        return behind and number - self._done() < IN_FLIGHT

    async def _submit(self):
        dice = random.Random(f"jobs {self._options.seed}")
        for number in range(self._options.jobs):
            await eventually(partial(self._is_due, number), "the next Job's turn", timeout=math.inf)
            name, fails = f"job-{number}", dice.random() < 0.1
            self._expected[name] = "Failed" if fails else "Complete"
            await self._world.submit(
                name,
                run_for=f"{dice.uniform(0, 8):.2f}s",
                exit_code=int(fails),
                pod={STOP_AFTER: f"{dice.uniform(0, 2):.2f}s"},
                managedBy=names.MULTIKUEUE,  # The webhook is down whenever the controller is.
            )

    async def _misbehave(self, stream):
        dice = random.Random(f"faults {self._options.seed} {stream}")
        faults = Faults(self._world, dice, self._restarting)
        choices = sorted(name for name in vars(Faults) if not name.startswith("_"))
        mine = range(stream, self._options.faults, STREAMS)
        for number, name in zip(mine, dice.choices(choices, k=len(mine)), strict=True):
            # Spreads the faults over the whole run, however fast this machine is.
            due = number / self._options.faults * self._options.jobs - IN_FLIGHT
            await eventually(lambda due=due: self._done() >= due, timeout=math.inf)
            await asyncio.sleep(dice.uniform(0.5, 2))
            print(f"fault {number + 1}: {name.replace('_', ' ')} ({self._done()} Jobs done)", flush=True)
            await getattr(faults, name)()
            self._faults[name] += 1

    async def _settled(self):
        return self._done() == self._options.jobs and not await self._leaked() and not await self._stuck()

    async def _leaked(self):
        return [name for worker in self._world.workers for name in await self._world.leftovers(worker)]

    async def _stuck(self):
        return [
            f"{cluster.name}/{workload['metadata']['name']}"
            for cluster in (self._world.manager, *self._world.workers)
            for workload in await cluster.client.list_all(WORKLOADS, self._world.namespace)
            if dig(workload, "status.admission") and "Finished" not in true_conditions(workload)
        ]

    async def _verdict(self):
        witness, namespace = self._world.witness, self._world.namespace
        pods = witness.of(namespace)
        results = {job["metadata"]["name"]: result_of(job) for job in self._local}
        restarts = sum(max(len(witness.runs(namespace, name)) - 1, 0) for name in self._expected)
        print(f"\n{len(self._expected)} Jobs, {self._faults.total()} faults, {restarts} restarted runs")
        print(", ".join(f"{count} x {name.replace('_', ' ')}" for name, count in self._faults.most_common()))
        ran_again = {pod.job for pod in pods if pod.started > self._finished_at.get(pod.job, pod.started)}
        return {
            "overlapping runs": sorted(witness.overlaps(namespace)),
            "runs on the manager": [pod.job for pod in pods if pod.cluster == self._world.manager.name],
            "lost results": sorted(
                ran_again | {name for name, end in self._expected.items() if results.get(name) != end}
            ),
            "leaked copies": await self._leaked(),
            "stuck quota": await self._stuck(),
        }


async def main(options):
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="multidispatch-chaos-") as folder:
        async with sandbox_fleet(options.keep or Path(folder)) as fleet:
            world = World(fleet)
            async with world.stack:
                kubeconfig = await world.proxied_manager_kubeconfig()
                await fleet.restart_controller(
                    kubeconfig=kubeconfig, onWorkerLost="Wait", workerLostTimeout="3s"
                )
                await world.set_up(*[WORKER_CPUS] * 3, manager_cpu=IN_FLIGHT, proxied=True)
                verdict = await Chaos(world, options).run()
    for what, culprits in verdict.items():
        print(f"{len(culprits):4} {what}", *culprits[:10])
    print(f"seed {options.seed}, {time.monotonic() - started:.0f}s")
    return any(verdict.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the clusters' logs in this new folder"
    )
    sys.exit(asyncio.run(main(parser.parse_args())))
