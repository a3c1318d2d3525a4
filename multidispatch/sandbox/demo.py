"""The demo: submit Jobs to one queue, follow them, and check the outcome on the clusters themselves."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from multidispatch.api.resources import JOBS, PODS, WORKLOADS, Json, Resource
from multidispatch.kube.informer import Change, Informer
from multidispatch.kube.tasks import running
from multidispatch.sandbox.cluster import Cluster
from multidispatch.sandbox.fleet import Sandbox
from multidispatch.sandbox.jobs import job
from multidispatch.sandbox.queues import QUEUE, WORKER_CPUS

CPUS_PER_JOB = WORKER_CPUS // 2
FAILING_JOB = 3
STALL_TIMEOUT = 60.0
CLEAN_UP_TIMEOUT = 30.0
POLL_SECONDS = 0.1


@dataclass
class Run:
    """One Job of the demo: what was asked, what the manager says, and where Pods were really seen."""

    name: str
    seconds: int
    exit_code: int
    state: str = "Queued"
    cluster: str = ""
    pods: dict[str, str] = field(default_factory=dict)
    """The cluster of each Pod that ever existed, by UID."""

    @property
    def ended(self) -> bool:
        return self.state in ("Complete", "Failed")


@dataclass(frozen=True)
class Check:
    claim: str
    violations: list[str]


def plan(jobs: int) -> list[Run]:
    return [Run(f"job-{n:02}", 2 + n % 3, int(n == FAILING_JOB)) for n in range(1, jobs + 1)]


def state_of(job_status: Json) -> str:
    for condition in job_status.get("conditions", []):
        if condition["type"] in ("Complete", "Failed") and condition["status"] == "True":
            return str(condition["type"])
    return (
        "Running" if any(job_status.get(count) for count in ("active", "succeeded", "failed")) else "Queued"
    )


def judge(runs: list[Run], leftovers: list[str]) -> list[Check]:
    def wrong_results() -> Iterator[str]:
        for run in runs:
            if run.state != (expected := "Failed" if run.exit_code else "Complete"):
                yield f"{run.name} is {run.state}, not {expected}"

    return [
        Check("The manager has the result of every Job", list(wrong_results())),
        Check(
            "Each Job ran once, on the worker that the manager names",
            [
                f"{run.name} was sent to {run.cluster or 'no worker'}"
                f" and had Pods on: {', '.join(run.pods.values()) or 'none'}"
                for run in runs
                if list(run.pods.values()) != [run.cluster]
            ],
        ),
        Check(
            "The manager ran no Pod",
            [f"{run.name} had a Pod there" for run in runs if "manager" in run.pods.values()],
        ),
        Check("No Job, Workload or Pod is left on a worker", leftovers),
    ]


class Demo:
    def __init__(self, sandbox: Sandbox, runs: list[Run], on_change: Callable[[Run], None]) -> None:
        self._sandbox = sandbox
        self._runs = {run.name: run for run in runs}
        self._on_change = on_change
        self._last_change = time.monotonic()

    async def run(self) -> list[Check]:
        await self._sandbox.add_queues()
        controller = await self._sandbox.start_controller()
        informers = self._informers()
        async with running(*(informer.run() for informer in informers)):
            for informer in informers:
                await informer.synced.wait()
            for run in self._runs.values():
                body = job(
                    run.name, QUEUE, cpu=CPUS_PER_JOB, run_for=f"{run.seconds}s", exit_code=run.exit_code
                )
                await self._sandbox.manager.client.create(JOBS, body)
            self._last_change = time.monotonic()
            while not all(run.ended for run in self._runs.values()) and not self._stalled():
                controller.check_running()
                self._sandbox.check_running()
                await asyncio.sleep(POLL_SECONDS)
            leftovers = await self._wait_for_clean_workers()
        return judge(list(self._runs.values()), leftovers)

    def _informers(self) -> list[Informer[Json]]:
        manager = self._sandbox.manager
        watches: list[tuple[Cluster, Resource, Callable[[Json], None]]] = [
            (manager, JOBS, self._saw_job),
            (manager, WORKLOADS, self._saw_workload),
            *((cluster, PODS, partial(self._saw_pod, cluster.name)) for cluster in self._sandbox.clusters),
        ]
        informers = []
        for cluster, resource, handler in watches:
            informer: Informer[Json] = Informer(cluster.client, resource, lambda raw: raw)
            informer.on_change.append(partial(_pass_new, handler))
            informers.append(informer)
        return informers

    def _saw_job(self, raw: Json) -> None:
        run = self._runs[raw["metadata"]["name"]]
        self._update(run, state_of(raw.get("status", {})), run.cluster)

    def _saw_workload(self, raw: Json) -> None:
        run = self._runs[raw["metadata"]["ownerReferences"][0]["name"]]
        self._update(run, run.state, raw.get("status", {}).get("clusterName") or run.cluster)

    def _saw_pod(self, cluster: str, raw: Json) -> None:
        self._runs[raw["metadata"]["labels"]["job-name"]].pods[raw["metadata"]["uid"]] = cluster

    def _update(self, run: Run, state: str, cluster: str) -> None:
        if (state, cluster) != (run.state, run.cluster):
            run.state, run.cluster, self._last_change = state, cluster, time.monotonic()
            self._on_change(run)

    def _stalled(self) -> bool:
        return time.monotonic() - self._last_change > STALL_TIMEOUT

    async def _wait_for_clean_workers(self) -> list[str]:
        deadline = time.monotonic() + CLEAN_UP_TIMEOUT
        while True:
            leftovers = [
                f"{resource.kind} {raw['metadata']['name']} is on {worker.name}"
                for worker in self._sandbox.workers
                for resource in (JOBS, WORKLOADS, PODS)
                for raw in await worker.client.list_all(resource)
            ]
            if not leftovers or time.monotonic() > deadline:
                return leftovers
            await asyncio.sleep(POLL_SECONDS)


def _pass_new(handler: Callable[[Json], None], change: Change[Json]) -> None:
    if change.new:
        handler(change.new)
