"""A manager, its workers and one controller, taking turns in an order that a seed decides."""

from contextlib import ExitStack, contextmanager
from functools import partial
from random import Random
from unittest.mock import patch

from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.api.settings import Settings
from multidispatch.dispatch.decision.late import LATE_CREATE_WINDOW
from tests.model import faults, kubernetes, kueue
from tests.model.client import Client
from tests.model.controller import Controller, Ignored
from tests.model.objects import JOB_NAME, configuration, has_result, user_job
from tests.model.promises import Promises, require
from tests.model.server import Server
from tests.model.tasks import Late

STEPS = 300
SETTLING_ROUNDS = 400
STALL_RATE = 0.08


class World:
    def __init__(self, seed, only=None):
        self.now = 1_800_000_000.0
        self.seed, self.random = seed, Random(seed)
        self.trace = []
        self.late = []
        self.settings = Settings(
            on_worker_lost="Wait" if seed % 2 else "Retry",
            worker_lost_timeout="90s",
            # These workers show no queues, so BestFit runs on estimates that are always wrong.
            default_policy={"strategy": "BestFit" if seed % 3 == 0 else "AllAtOnce"},
        )
        self.manager = Server("manager")
        self.workers = [Server(name) for name in "abc"[: self.random.randint(2, 3)]]
        self.servers = [self.manager, *self.workers]
        self.promises = Promises(self)
        # A few kinds of fault per seed reach deeper states than all of them at once.
        self.faults = only or self.random.sample(faults.FAULTS, self.random.randint(2, 7))
        self.actors = dict(self._actors())

    def run(self):
        with self.started():
            self._storm()
            self.settle()
        return self

    @contextmanager
    def started(self):
        with patch("time.time", lambda: self.now), _quiet():
            for resource, raw in configuration([worker.name for worker in self.workers]):
                self.manager.create(resource, raw)
            self.manager.create(JOBS, user_job())
            self.start_controller()
            try:
                yield self
            except Exception as error:
                policy = self.settings.on_worker_lost
                error.add_note("\n".join([f"seed {self.seed}, policy {policy}:", *self.trace[-150:]]))
                raise

    def until(self, condition, *, stalled=()):
        """For scripted stories: all but the stalled take turns. False if the condition never comes true."""
        for _ in range(150):
            for name, act in self.actors.items():
                if condition():
                    return True
                if name not in stalled:
                    self._step(name, act)
            self._reap_pods()
            self.wait(0.5)
        return False

    def start_controller(self):
        clients = {server.name: Client(server, self.promises) for server in self.servers}
        self.controller = Controller(self.settings, clients.pop("manager"), clients)

    def delay(self, request):
        if request:
            self.late.append(Late(request, self.now + LATE_CREATE_WINDOW - 60))

    def wait(self, seconds):
        """No request is in flight for long: its sender times out."""
        if seconds > 10:
            for queue in self.controller.queues.values():
                self.delay(queue.time_out())
        self.now += seconds
        self.late = [late for late in self.late if self.now < late.deadline]

    def _actors(self):
        for server in self.servers:
            name = server.name
            for react in (
                kueue.schedule,
                kueue.reconcile_workloads,
                kueue.reconcile_job,
                kubernetes.collect_garbage,
                kubernetes.control_job,
            ):
                yield f"{name} {react.__name__}", partial(server.run, react)
            for resource in (WORKLOADS, JOBS):
                yield (
                    f"{name} watch {resource.kind}",
                    lambda n=name, r=resource: self.controller.deliver(n, r),
                )
            yield f"{name} probe", lambda name=name: self.controller.probe(name)
        for name in (*(server.name for server in self.servers), "collector"):
            yield f"{name} queue", lambda name=name: self.controller.queues[name].advance()

    def _step(self, name, act):
        if outcome := act():
            detail = outcome if isinstance(outcome, str | int | float) and outcome is not True else ""
            self.trace.append(f"{self.now % 100_000:8.1f} {name} {detail}")
            self.promises.after_step()
        return bool(outcome)

    def _storm(self):
        random, fault_rate = self.random, self.random.choice([0.03, 0.06, 0.15])
        reap_rate = random.choice([0.01, 0.3])
        for step in range(STEPS):
            if step % 40 == 0:  # Who stalls, and who comes last, changes now and then.
                awake = [name for name in self.actors if random.random() > STALL_RATE]
                eager = random.sample(awake, len(awake) * 3 // 4)
                slow = [name for name in awake if name not in eager]
                self._step("next job", self._submit_next_job)
            if random.random() < fault_rate:
                self._inject(random.choice(self.faults))
            if faults.stall_create in self.faults and random.random() < 0.3 and not self.late:
                self._inject(faults.stall_create)
            for late in list(self.late):
                if random.random() < (0.5 if late.meets_a_new_offer() else 0.004):
                    self._arrive(late)
                    if faults.partition in self.faults and random.random() < 0.5:
                        self._step("FAULT cut_off", partial(faults.cut_off, late.request.server))
            if random.random() < 0.02:
                self._end_pods()
            first = random.randrange(len(eager))
            order = eager[first:] + eager[:first] + slow
            busy = any(self._step(name, self.actors[name]) for name in order)
            self.wait(0.05 if busy else 2)
            if not busy and random.random() < fault_rate:
                self._inject(random.choice(self.faults))
            if random.random() < reap_rate:
                self._reap_pods()

    def _inject(self, fault):
        self._step(f"FAULT {fault.__name__}", partial(fault, self))

    def _submit_next_job(self):
        job = self.manager.get(JOBS, JOB_NAME)
        done = not job or (has_result(job) and not self.promises.unsettled())
        return done and faults.replace_job(self)

    def settle(self):
        self._step("FAULTS END", partial(faults.heal, self))
        idle = 0
        for _ in range(SETTLING_ROUNDS):
            if sum(self._step(name, act) for name, act in self.actors.items()):
                self.wait(0.05)
            elif self.late:
                self._arrive(self.late[0])
            elif not (self._reap_pods() or self._end_pods()):
                timers = [at for queue in self.controller.queues.values() for at in queue.timers.values()]
                if not self.promises.unsettled() or (idle := idle + (not timers)) > 3:
                    break
                self.wait(max(min([*timers, self.now + 60]) - self.now, 0))
                self.controller.collect_garbage()
        problem = self.promises.unsettled()
        require(not problem, problem)

    def _end_pods(self):
        return any(
            self._step(f"{one.name} end_pod", partial(kubernetes.end_pod, one)) for one in self.workers
        )

    def _reap_pods(self):
        return any(
            self._step(f"{one.name} reap_pod", partial(one.run, kubernetes.reap_pod)) for one in self.workers
        )

    def _arrive(self, late):
        self.late.remove(late)
        self._step("late", late.arrive)


def _quiet():
    stack = ExitStack()
    for module in ("dispatch.executor", "dispatch.garbage", "fleet.worker"):
        stack.enter_context(patch(f"multidispatch.{module}.log", Ignored()))
    return stack
