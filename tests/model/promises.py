"""Promises 1 to 4, judged from the servers' objects and never from what the controller believes."""

import time

from multidispatch.api import names
from multidispatch.api.objects import dig
from multidispatch.api.resources import JOBS, PODS, WORKLOADS
from multidispatch.api.settings import OnWorkerLost
from tests.model.kubernetes import is_live
from tests.model.objects import JOB_NAME, deleting, has_result, holds, owner, source_of, uid


class BrokenPromiseError(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise BrokenPromiseError(message)


class Promises:
    def __init__(self, world):
        self._world = world
        self._results = {}
        """For each remote job that finished, by UID: its worker and the manager's job that it ran."""
        self._pods = set()
        self._away_since = {}
        self._given_up = set()
        """Workers that the Retry policy may have given up: the exception to promises 1 and 2."""
        self._forgotten = {}
        """Workers that held a run whose record was deleted, and whether the job looked active just then."""
        self.deleted_by_others = set()

    def before_workload_deletion(self):
        job = self._world.manager.get(JOBS, JOB_NAME)
        for server in self._world.workers:
            self._forgotten[server.name] = bool(dig(job, "status.active"))

    def before_write(self, server, raw, errors):
        require(not errors, f"invalid write: {errors}")
        require(server is self._world.manager or source_of(raw), "only ours: changed a foreign object")

    def before_delete(self, server, resource, raw, *, guarded):
        require(source_of(raw), "only ours: deleted a foreign object")
        require(guarded, "only ours: deleted without a UID precondition")
        if resource is JOBS and has_result(raw) and not deleting(raw) and server.name not in self._given_up:
            local = self._world.manager.get(JOBS, JOB_NAME)
            wanted = local and uid(local) == source_of(raw) and not deleting(local)
            require(not wanted or has_result(local), "stays finished: deleted a result before saving it")

    def after_step(self):
        runners = {}
        for server in self._world.workers:
            self._note_absence(server)
            for job in server.objects[JOBS].values():
                if has_result(job) and uid(job) not in self._results:
                    self._results[uid(job)] = (server.name, source_of(job))
                    if deleting(job):
                        self.deleted_by_others.add(uid(job))
            if self._is_beyond_recall(server):
                self._given_up.add(server.name)
            if server.name in self._given_up:
                self.deleted_by_others.update(map(uid, server.objects[JOBS].values()))
                self._pods.update(map(uid, server.objects[PODS].values()))
                continue
            for pod in filter(is_live, server.objects[PODS].values()):
                runner = runners.setdefault(pod["runs"], server.name)
                require(runner == server.name, f"one runner: it runs on {runner} and on {server.name}")
                if uid(pod) not in self._pods:
                    self._pods.add(uid(pod))
                    require(not self._has_finished(pod["runs"]), "stays finished: it ran again")
        for job in filter(has_result, self._world.manager.objects[JOBS].values()):
            ran = {source for _, source in self._results.values()}
            require(uid(job) in ran, "only ours: it inherited the result of another job")

    def unsettled(self):
        """What is still wrong, once faults have stopped."""
        manager = self._world.manager
        for server in self._world.workers:
            for resource in (WORKLOADS, JOBS, PODS):
                if any(resource is PODS or source_of(raw) for raw in server.all(resource)):
                    return f"nothing leaks: a {resource.kind} stays on {server.name}"
        workloads = manager.all(WORKLOADS)
        if any(holds(one, "QuotaReserved") and not holds(one, "Finished") for one in workloads):
            return "nothing leaks: quota stays held"
        job, wanted = manager.get(JOBS, JOB_NAME), all(one["spec"].get("active", True) for one in workloads)
        if job and not has_result(job) and (wanted or self._has_finished(uid(job))):
            return "nothing leaks: the job never gets its result"
        return None

    def _has_finished(self, source):
        local = self._world.manager.objects[JOBS].get(JOB_NAME)
        if not local or uid(local) != source:
            return False
        seeable = (ran for job, (_, ran) in self._results.items() if job not in self.deleted_by_others)
        return has_result(local) or source in seeable

    def _is_beyond_recall(self, server):
        """A known gap: the record of a run is deleted with the manager's Workload.

        What is left to go by is the job's activity on the manager and the remote job. Without the first, a
        worker out of sight is not waited for; without the second, its Pods are not.
        """
        world, name = self._world, server.name
        if name not in self._forgotten:
            return False
        jobs, pods = server.objects[JOBS].values(), server.objects[PODS].values()
        if not (jobs or pods or server.objects[WORKLOADS]):
            del self._forgotten[name]
            return False
        unseen = not (server.reachable and world.controller.sees(name))
        orphaned = any(owner(pod) not in map(uid, jobs) for pod in pods)
        return orphaned or (unseen and not self._forgotten[name])

    def _note_absence(self, server):
        world, name = self._world, server.name
        if not server.reachable or world.controller.watches[name].error:
            away = time.time() - self._away_since.setdefault(name, time.time())
            settings = world.settings
            if settings.on_worker_lost is OnWorkerLost.RETRY and away >= settings.worker_lost_timeout:
                self._given_up.add(name)
            return
        # A return counts once it is on the record, which is all that outlives a restart.
        workloads = world.manager.objects[WORKLOADS].values()
        if not any(
            "lostSince" in dig(one, "metadata.annotations", {}).get(names.RECORD, "") for one in workloads
        ):
            self._away_since.pop(name, None)
            if not (any(server.objects[kind] for kind in (WORKLOADS, JOBS, PODS)) or world.late):
                self._given_up.discard(name)
