"""What Kueue and the Job controller do on a simulated cluster. A job takes one CPU and up to 1Gi."""

import asyncio
import time
from collections import OrderedDict

from hack.bench.simulation import objects
from hack.bench.simulation.objects import NAMESPACE, condition
from multidispatch.api import names
from multidispatch.api.duration import parse_duration
from multidispatch.api.objects import dig, true_conditions, with_condition
from multidispatch.api.resources import NAMESPACES
from multidispatch.sandbox import queues
from multidispatch.sandbox.pods import RUN_FOR

STEP = 0.02
"""Between two writes of a real controller, so that each reaches us as an event of its own."""
QUEUE_STATUS_EVERY = 1.0
"""Kueue's own period for batching these."""
JOB_TTL = 1.0


class Kueue:
    def __init__(self, cluster, cpus, checks=()):
        self.cluster = cluster
        self.admitted, self.pending = set(), OrderedDict()
        self._queue, self._flavor = f"{cluster.name}-queue", f"{cluster.name}-flavor"
        self.cpus = cpus
        self._checks = checks
        self._status_is_due = False
        cluster.on_write = self._written
        for name in (NAMESPACE, "kube-system"):
            cluster.put("namespaces", NAMESPACES.new(name))
        cluster.put("resourceflavors", queues.resource_flavor(self._flavor, {"pool": self._queue}))
        cluster.put("clusterqueues", self._cluster_queue())
        cluster.put("localqueues", queues.local_queue(queues.QUEUE, NAMESPACE, self._queue))

    def resize(self, cpus):
        self.cpus = cpus
        self.cluster.edit("clusterqueues", self._queue, "", self._cluster_queue())
        self._schedule()

    def _cluster_queue(self):
        return queues.cluster_queue(self._queue, self._flavor, _amounts(self.cpus), checks=self._checks)

    def _written(self, plural, old, new):
        raise NotImplementedError

    def _admission(self, reserved):
        """The status of a Workload that is given quota."""
        raise NotImplementedError

    def _enqueue(self, name):
        self.pending[name] = None
        self._schedule()
        if name in self.pending:
            self._edit("workloads", name, {"status": objects.no_quota(self._flavor)})

    def _release(self, name):
        self.admitted.discard(name)
        self.pending.pop(name, None)
        self._schedule()

    def _schedule(self):
        while self.pending and len(self.admitted) < self.cpus:
            name, _ = self.pending.popitem(last=False)
            if workload := self.cluster.get("workloads", name, NAMESPACE):
                self.admitted.add(name)
                reserved = objects.quota_reserved(self._queue, self._flavor, objects.requests_of(workload))
                self.cluster.put("workloads", workload | {"status": self._admission(reserved)})
        if not self._status_is_due:
            self._status_is_due = True
            later(QUEUE_STATUS_EVERY, self._write_queue_status)

    def _write_queue_status(self):
        self._status_is_due, used = False, len(self.admitted)
        totals = [{"name": name, "borrowed": "0", "total": total} for name, total in _amounts(used).items()]
        flavors = [{"name": self._flavor, "resources": totals}]
        status = {
            "conditions": [condition("Active", "Ready", "Can admit new workloads")],
            "admittedWorkloads": used,
            "pendingWorkloads": len(self.pending),
            "reservingWorkloads": used,
            "flavorsReservation": flavors,
            "flavorsUsage": flavors,
        }
        self.cluster.edit("clusterqueues", self._queue, "", {"status": status})
        self._edit("localqueues", queues.QUEUE, {"status": status})

    def _finish(self, name):
        self._add_condition(name, condition("Finished", "Succeeded", "Job finished successfully"))
        self._release(name)

    def _add_condition(self, name, new):
        if workload := self.cluster.get("workloads", name, NAMESPACE):
            workload["status"]["conditions"] = with_condition(
                workload["status"]["conditions"], new, time.time()
            )
            self.cluster.put("workloads", workload)

    def _edit(self, plural, name, patch):
        self.cluster.edit(plural, name, NAMESPACE, patch)


class ManagerKueue(Kueue):
    def __init__(self, cluster, cpus):
        super().__init__(cluster, cpus, checks=[queues.CHECK])
        self.finished = 0
        self._results = {}

    def submit(self, job):
        """Returns a future of the job's end."""
        name = job["metadata"]["name"]
        self.cluster.put("jobs", job)
        self.cluster.put("workloads", objects.workload_of(job))
        self._edit("workloads", objects.workload_name(name), {"status": objects.pending_check()})
        self._enqueue(objects.workload_name(name))
        self._results[name] = asyncio.Future()
        return self._results[name]

    def _admission(self, reserved):
        return reserved | objects.pending_check()

    def _written(self, plural, old, new):
        if plural == "workloads" and new["status"].get("clusterName") != old["status"].get("clusterName"):
            workload, job = new["metadata"]["name"], new["metadata"]["ownerReferences"][0]["name"]
            in_steps(
                (self._add_condition, workload, _admitted()),
                (self._edit, "jobs", job, objects.unsuspended(self._queue)),
            )
        elif plural == "workloads" and new["status"]["admissionChecks"][0]["state"] in ("Retry", "Rejected"):
            raise SystemExit(f"Evictions are not simulated, and a job needs one: {new['status']}")
        elif plural == "jobs" and "Complete" in true_conditions(new):
            job = new["metadata"]["name"]
            workload = objects.workload_name(job)
            in_steps(
                (self._finish, workload),
                (self._edit, "workloads", workload, {"metadata": {"finalizers": None}}),
                (self._report, job),
            )
            later(JOB_TTL, self.cluster.remove, "jobs", job, NAMESPACE)
            later(JOB_TTL + STEP, self.cluster.remove, "workloads", workload, NAMESPACE)

    def _report(self, job):
        self.finished += 1
        if not (result := self._results.pop(job)).cancelled():
            result.set_result(None)


class WorkerKueue(Kueue):
    def _admission(self, reserved):
        return reserved | {"conditions": [*reserved["conditions"], _admitted()]}

    def _written(self, plural, old, new):
        metadata = (new or old)["metadata"]
        if plural == "workloads" and not (old and new):
            later(STEP, self._enqueue if new else self._release, metadata["name"])
        elif plural == "jobs" and not old:
            self._run(new, metadata["annotations"][names.PREBUILT_WORKLOAD])
        elif plural == "jobs" and not new:
            workload = metadata["annotations"][names.PREBUILT_WORKLOAD]
            in_steps((self.cluster.remove, "workloads", workload, NAMESPACE), (self._release, workload))

    def _run(self, job, workload):
        name, (starting, _) = job["metadata"]["name"], objects.job_statuses()
        suspended, *started = ((self._edit, "jobs", name, {"status": status}) for status in starting)
        in_steps(
            suspended,
            (self._edit, "workloads", workload, {"metadata": {"ownerReferences": [objects.owner(job)]}}),
            (self._add_condition, workload, condition("PodsReady", "WaitForStart", "Not ready", "False")),
            (self._edit, "jobs", name, objects.unsuspended(self._queue)),
            *started,
            (self._add_condition, workload, condition("PodsReady", "Started", "All pods reached readiness")),
        )
        run_for = parse_duration(dig(job, "spec.template.metadata.annotations")[RUN_FOR])
        later(run_for, self.end, job)

    def end(self, job):
        metadata, (_, ending) = job["metadata"], objects.job_statuses()
        ended = ((self._edit, "jobs", metadata["name"], {"status": status}) for status in ending)
        in_steps(*ended, (self._finish, metadata["annotations"][names.PREBUILT_WORKLOAD]))


def _admitted():
    return condition("Admitted", "Admitted", "The workload is admitted")


def _amounts(jobs):
    return {"cpu": str(jobs), "memory": f"{jobs}Gi"}


def later(seconds, function, *arguments):
    asyncio.get_running_loop().call_later(seconds, function, *arguments)


def in_steps(*calls):
    for number, call in enumerate(calls, start=1):
        later(number * STEP, *call)
