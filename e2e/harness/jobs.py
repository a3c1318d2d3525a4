"""A submitted job, seen from the manager and from the workers."""

import json

from multidispatch.api import names
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import EVENTS, PODS, WORKLOADS
from multidispatch.sandbox.pods import EXIT_CODE, RUN_FOR

from .waiting import eventually


class Submitted:
    def __init__(self, world, resource, body):
        self.resource = resource
        self.name, self.uid = body["metadata"]["name"], body["metadata"]["uid"]
        self._world = world
        self._manager = world.manager.client
        self._namespace = world.namespace

    async def on(self, cluster):
        return await cluster.client.find(self.resource, self.name, self._namespace)

    async def local(self):
        return await self.on(self._world.manager)

    async def status(self):
        return (await self.local()).get("status", {})

    async def workloads(self):
        everything = await self._manager.list_all(WORKLOADS, self._namespace)
        owners = (dig(one, "metadata.ownerReferences", ()) for one in everything)
        return [
            one
            for one, refs in zip(everything, owners, strict=True)
            if any(r["uid"] == self.uid for r in refs)
        ]

    async def workload(self):
        found = await eventually(self.workloads, f"the Workload of {self.name}")
        return max(found, key=lambda one: "Finished" not in true_conditions(one))

    async def copy_on(self, worker):
        return await worker.client.find(
            WORKLOADS, (await self.workload())["metadata"]["name"], self._namespace
        )

    async def check(self):
        checks = dig(await self.workload(), "status.admissionChecks", ())
        return next((check for check in checks if check["name"] == self._world.name), {})

    async def record(self):
        return json.loads(dig(await self.workload(), "metadata.annotations", {}).get(names.RECORD, "{}"))

    async def attempts(self):
        return (await self.record()).get("attempts", [])

    async def wait_nominated(self, *workers):
        async def matches():
            nominated = dig(await self.workload(), "status.nominatedClusterNames", ())
            assert sorted(nominated) == sorted(worker.name for worker in workers)
            return all([await self.copy_on(worker) for worker in workers])

        await eventually(matches, f"offers to {[worker.name for worker in workers]}")

    async def is_suspended(self):
        return (await self.local())["spec"]["suspend"]

    async def has_quota(self):
        return "QuotaReserved" in true_conditions(await self.workload())

    async def edit(self, patch, cluster=None, subresource=""):
        client = (cluster or self._world.manager).client
        return await client.patch(self.resource, self.name, self._namespace, patch, subresource=subresource)

    async def edit_workload(self, patch, cluster=None):
        client, name = (cluster or self._world.manager).client, (await self.workload())["metadata"]["name"]
        await client.patch(WORKLOADS, name, self._namespace, patch)

    async def set_active(self, active, cluster=None):
        await self.edit_workload({"spec": {"active": active}}, cluster)

    async def delete(self, cluster=None, propagation="Background"):
        client = (cluster or self._world.manager).client
        await client.delete(self.resource, self.name, self._namespace, propagation=propagation)

    def runs(self):
        return self._world.witness.runs(self._namespace, self.name)

    async def pods(self, worker):
        """Those that are running."""
        pods = await worker.client.list_all(PODS, self._namespace)
        return [
            pod
            for pod in pods
            if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
            if self.name == pod["metadata"]["name"] or pod["metadata"]["name"].startswith(f"{self.name}-")
        ]

    async def end(self, worker, exit_code=0, count=None):
        """Lets its running Pods exit."""
        patch = {"metadata": {"annotations": {RUN_FOR: "0s", EXIT_CODE: str(exit_code)}}}
        for pod in (await eventually(lambda: self.pods(worker), "running Pods"))[:count]:
            await worker.client.patch(PODS, pod["metadata"]["name"], self._namespace, patch)

    async def wait_dispatched(self):
        """Returns the worker, once the job exists there."""

        async def where():
            name = dig(await self.workload(), "status.clusterName")
            assert name, await self.check()
            worker = self._world.worker_named(name)
            remote = await self.on(worker)
            return worker if remote and "deletionTimestamp" not in remote["metadata"] else None

        return await eventually(where, f"{self.name} to be dispatched")

    async def wait_running(self, run=1):
        """Returns the worker, once the manager shows this run of a batch Job as active."""

        async def where():
            assert len(self.runs()) >= run, await self.check()
            worker = self._world.worker_named(self.runs()[run - 1])
            committed = dig(await self.workload(), "status.clusterName") == worker.name
            return committed and (await self.status()).get("active") and await self.pods(worker) and worker

        return await eventually(where, f"run {run} of {self.name}")

    async def wait_finished(self):
        """Returns the reason that Kueue gives."""

        async def reason():
            workload = await self.workload()
            assert "Finished" in true_conditions(workload), workload.get("status", {}).get("admissionChecks")
            return true_conditions(workload)["Finished"]["reason"]

        return await eventually(reason, f"{self.name} to finish")

    async def wait_for_message(self, *fragments):
        async def matches():
            message = (await self.check()).get("message", "")
            assert all(fragment in message for fragment in fragments), message
            return message

        return await eventually(matches, f"a message with {fragments}")

    async def wait_for(self, cluster, path, value):
        async def matches():
            assert dig(await self.on(cluster), path) == value
            return True

        await eventually(matches, f"{path} to be {value} on {cluster.name}")

    async def wait_for_attempts(self, *reasons):
        async def matches():
            assert [attempt["reason"] for attempt in await self.attempts()] == list(reasons)
            return True

        await eventually(matches, f"attempts that ended as {reasons}")

    async def wait_for_event(self, reason):
        uid = (await self.workload())["metadata"]["uid"]
        fields = f"involvedObject.uid={uid},reason={reason}"
        events = await eventually(
            lambda: self._manager.list_all(EVENTS, self._namespace, fields=fields), reason
        )
        return events[-1]["message"]

    async def wait_without_quota(self):
        async def released():
            return not await self.has_quota()

        await eventually(released, f"{self.name} to give up its quota")
