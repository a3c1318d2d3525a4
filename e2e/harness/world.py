"""One test's corner of the fleet: a namespace, queues and clusters of its own."""

import secrets
import time
from contextlib import AsyncExitStack

from multidispatch.api import names, resources
from multidispatch.api.objects import conditions_of, dig, put, timestamp, with_condition
from multidispatch.api.permissions import Scope
from multidispatch.dispatch.permissions import rules
from multidispatch.kube.client import path_of
from multidispatch.kube.errors import ApiError, NotFoundError
from multidispatch.kube.tasks import together
from multidispatch.sandbox import jobs, queues
from multidispatch.sandbox.pods import RUN_FOR

from .accounts import grant
from .jobs import Submitted
from .proxy import Proxy
from .resources import resource_of
from .roles import ON_WORKERS
from .waiting import eventually

QUEUE = "queue"


class World:
    def __init__(self, fleet):
        self.fleet = fleet
        self.manager, self.workers, self.witness = fleet.manager, fleet.workers, fleet.witness
        self.name = self.namespace = f"test-{secrets.token_hex(3)}"
        self.secrets_namespace = fleet.account.namespace
        self.proxies = {}
        self.may_overlap = False
        self.stack = AsyncExitStack()
        self._joined = []
        self._submitted = {resources.JOBS}
        self._created = []

    @property
    def controller(self):
        return self.fleet.controller

    def worker_named(self, name):
        return next(worker for worker in self.workers if worker.name == name)

    async def apply(self, cluster, *bodies):
        """Creates or updates objects, which are deleted again after the test."""
        for body in bodies:
            resource, metadata = resource_of(body), body["metadata"]
            await cluster.client.apply(resource, body, manager="e2e")
            self._created.append((cluster, resource, metadata["name"], metadata.get("namespace", "")))

    async def allow(self, *features, kinds=()):
        """Gives the controller the permissions of opt-in features and of more kinds, for this test."""
        grants = [
            (self.manager, self.fleet.account, Scope.MANAGER, ""),
            (self.manager, self.fleet.account, Scope.MANAGER_NAMESPACES, self.namespace),
            *(
                (one, ON_WORKERS, scope, "")
                for one in self.workers
                for scope in (Scope.WORKER, Scope.WORKER_NAMESPACES)
            ),
        ]
        for cluster, account, scope, namespace in grants:
            if needed := rules(scope, features, kinds):
                await self.apply(
                    cluster, *grant(f"{self.name}-{scope.name.lower()}", account, needed, namespace)
                )

    async def add_queue(self, cluster, cpu, **spec):
        """As in a real fleet, each cluster has its own ClusterQueue name and node labels."""
        name = f"{self.name}-{cluster.name}"
        await cluster.client.apply(resources.NAMESPACES, resources.NAMESPACES.new(self.namespace))
        await self.apply(
            cluster,
            queues.resource_flavor(name, {"pool": cluster.name}),
            queues.cluster_queue(name, name, cpu if isinstance(cpu, dict) else {"cpu": cpu}, **spec),
            queues.local_queue(QUEUE, self.namespace, name),
        )

    async def set_up(
        self, *cpus, manager_cpu=100, proxied=False, worker_spec=None, manager_spec=None, check=None
    ):
        """One worker for each amount of CPU. A worker with None gets neither namespace nor queue."""
        workers = self.workers[: len(cpus)]
        sized = [(worker, cpu) for worker, cpu in zip(workers, cpus, strict=True) if cpu is not None]
        await together(*(self.add_queue(worker, cpu, **(worker_spec or {})) for worker, cpu in sized))
        await together(*(self.join(worker, proxied=proxied) for worker in workers))
        await self.list_clusters(*(worker.name for worker in workers))
        await self.apply(
            self.manager, queues.admission_check(self.name, self.name, check or names.MULTIKUEUE)
        )
        await self.add_queue(self.manager, manager_cpu, **{"checks": [self.name], **(manager_spec or {})})
        await self.wait_active(resources.ADMISSION_CHECKS, self.name, "Active")
        for worker, _ in sized:
            await self.wait_active(resources.CLUSTER_QUEUES, f"{self.name}-{worker.name}", "Ready", worker)
        return workers

    async def set_policy(self, **spec):
        """Returns once the controller has taken it in."""
        await self.apply(self.manager, resources.DISPATCH_POLICIES.new(self.name, spec=spec))

        async def in_force():
            policy = await self.manager.client.get(resources.DISPATCH_POLICIES, self.name)
            return dig(conditions_of(policy), "Active.observedGeneration") == policy["metadata"]["generation"]

        await eventually(in_force, "the policy to be in force")

    async def label(self, worker, **labels):
        await self.manager.client.patch(
            resources.MULTIKUEUE_CLUSTERS, worker.name, "", {"metadata": {"labels": labels}}
        )

    async def list_clusters(self, *clusters):
        await self.apply(self.manager, queues.multikueue_config(self.name, clusters))

    async def join(self, worker, proxied=False):
        self._joined.append(worker)
        server = (await self.proxy(worker)).server if proxied else None
        await self.set_kubeconfig(worker, self.fleet.kubeconfig_for(worker, server))
        await self.apply(self.manager, queues.multikueue_cluster(worker.name, f"{self.name}-{worker.name}"))

    async def set_kubeconfig(self, worker, text):
        await self.apply(
            self.manager, queues.kubeconfig_secret(f"{self.name}-{worker.name}", text, self.secrets_namespace)
        )

    async def proxy(self, cluster, prefix=""):
        self.proxies[cluster.name] = await self.stack.enter_async_context(Proxy(cluster, prefix))
        return self.proxies[cluster.name]

    async def proxied_manager_kubeconfig(self):
        """A file by which a controller reaches the manager through `proxies["manager"]`."""
        path = self.fleet.sandbox.folder / f"{self.name}.kubeconfig"
        path.write_text(self.fleet.kubeconfig_for(self.manager, (await self.proxy(self.manager)).server))
        return str(path)

    async def annotate(self, resource, name, annotations):
        await self.manager.client.patch(resource, name, "", {"metadata": {"annotations": annotations}})

    async def priority_class(self, value):
        """Returns the label that asks for it."""
        name = f"{self.name}-{value}"
        body = resources.Resource(resources.KUEUE, "WorkloadPriorityClass", "").new(name, value=value)
        for cluster in (self.manager, *self._joined):
            await self.apply(cluster, body)
        return {"kueue.x-k8s.io/priority-class": name}

    async def activate_check(self, cluster, name):
        """Stands in for the controller of someone else's admission check."""
        active = {"type": "Active", "status": "True", "reason": "Active", "message": ""}
        patch = {"status": {"conditions": with_condition([], active, time.time())}}
        await cluster.client.patch(resources.ADMISSION_CHECKS, name, "", patch, subresource="status")

    async def answer_check(self, cluster, workload, name, state="Ready"):
        check = {"name": name, "state": state, "message": "", "lastTransitionTime": timestamp(time.time())}
        body = resources.WORKLOADS.new(
            workload["metadata"]["name"], self.namespace, status={"admissionChecks": [check]}
        )
        await cluster.client.apply(resources.WORKLOADS, body, manager="e2e", subresource="status")

    async def wait_active(self, resource, name, reason, cluster=None, containing=""):
        """Returns the Active condition, once it has this reason."""

        async def condition():
            active = conditions_of(await (cluster or self.manager).client.get(resource, name)).get(
                "Active", {}
            )
            assert active.get("reason") == reason, active
            assert containing in active["message"], active
            return active

        return await eventually(condition, f"{resource.kind} {name} to be {reason}")

    async def wait_published(self, worker, **fields):
        async def status():
            found = dig(await self.manager.client.find(resources.WORKER_STATUSES, worker.name), "status", {})
            assert fields.items() <= found.items(), found
            return found

        return await eventually(status, f"the WorkerStatus of {worker.name}")

    async def wait_cluster(self, worker, reason, containing=""):
        return await self.wait_active(
            resources.MULTIKUEUE_CLUSTERS, worker.name, reason, containing=containing
        )

    def job(
        self, name="job", *, cpu=1, run_for=None, exit_code=0, annotations=None, labels=None, pod=None, **spec
    ):
        """A batch Job. Without `run_for` its Pods run until they are told to end."""
        body = jobs.job(name, QUEUE, self.namespace, cpu=cpu, run_for=run_for or "0s", exit_code=exit_code)
        script = body["spec"]["template"]["metadata"]["annotations"]
        if run_for is None:
            del script[RUN_FOR]
        script |= pod or {}
        body["spec"] |= spec
        body["metadata"]["labels"] |= labels or {}
        put(body, "metadata.annotations", annotations)
        return body

    async def submit(self, name="job", **options):
        return await self.create(self.job(name, **options))

    async def create(self, body):
        resource = resource_of(body)
        self._submitted.add(resource)
        return Submitted(self, resource, await self.manager.client.create(resource, body))

    async def create_if_accepted(self, body):
        """For a webhook or a CRD that takes a moment to catch up."""
        try:
            return await self.create(body)
        except ApiError as error:
            raise AssertionError(error) from None

    def watch_for_leftovers(self, resource):
        self._submitted.add(resource)

    async def dry_run_says(self, cluster, words):
        """Admission rules take a moment to reach the API server. This tells when one has."""
        path, body = path_of(resources.JOBS, self.namespace), self.job("dry-run")
        try:
            return words in str(
                await cluster.client.transport.request("POST", path, query={"dryRun": "All"}, body=body)
            )
        except ApiError as error:
            return words in error.message

    async def leftovers(self, worker):
        kinds = (resources.WORKLOADS, *self._submitted)
        found = [await _list_if_served(worker, kind, self.namespace, names.ORIGIN) for kind in kinds]
        return [one["metadata"]["name"] for some in found for one in some]

    async def wait_clean(self, *workers):
        async def clean():
            for worker in workers or self._joined:
                assert not (left := await self.leftovers(worker)), f"{worker.name} still has {left}"
            return True

        await eventually(clean, "the workers to be clean")

    async def describe(self):
        """The Workloads on every cluster, for the report of a failed test."""
        return "\n".join(
            [
                f"{cluster.name}: {one['metadata'] | {'managedFields': None}} {one.get('status')}"
                for cluster in (self.manager, *self._joined)
                for one in await cluster.client.list_all(resources.WORKLOADS, self.namespace)
            ]
        )

    async def verify(self):
        """The promises that hold after every test, whatever it did."""
        for proxy in self.proxies.values():
            if proxy.fault:
                proxy.heal()
        await self._delete_jobs(self.manager)
        await self.wait_clean()
        assert not [pod for pod in self.witness.of(self.namespace) if pod.cluster == self.manager.name]
        assert self.may_overlap or not self.witness.overlaps(self.namespace)

    async def close(self):
        await together(*(self._delete_jobs(cluster) for cluster in (self.manager, *self._joined)))
        for cluster, resource, name, namespace in reversed(dict.fromkeys(self._created)):
            await cluster.client.delete(resource, name, namespace)
        await self.stack.aclose()

    async def _delete_jobs(self, cluster):
        for resource in (*self._submitted, resources.WORKLOADS):
            if await _list_if_served(cluster, resource, self.namespace):
                path = path_of(resource, self.namespace)
                await cluster.client.transport.request(
                    "DELETE", path, body={"propagationPolicy": "Background"}
                )


async def _list_if_served(cluster, resource, namespace, selector=""):
    try:
        return await cluster.client.list_all(resource, namespace, selector=selector)
    except NotFoundError:
        return []
