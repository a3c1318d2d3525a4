"""A work queue whose handlers move half a request at a time, so that anything can happen in between."""

import time
from contextlib import suppress

from multidispatch.api.resources import WORKLOADS
from multidispatch.kube.errors import KubeError, UnreachableError
from tests.model.objects import uid

RETRY_AFTER = 1.0


def finish(coroutine):
    """Runs a coroutine that never waits."""
    try:
        coroutine.send(None)
    except StopIteration:
        return
    raise AssertionError("it waited")


class Queue:
    def __init__(self, name, handle, *, concurrency=1):
        self.name = name
        self.timers = {}
        self.request = None
        """Sent, but not yet at its server."""
        self._handle = handle
        self._ready = {}
        self._key = self._task = self._answer = None

    def add(self, key, turn=None):
        self._ready[key] = None

    def add_after(self, key, seconds, turn=None):
        self.timers[key] = min(time.time() + seconds, self.timers.get(key, float("inf")))

    def advance(self):
        """Lets a request arrive, or its answer, or starts on a key. Says which."""
        if request := self.request:
            self.request, self._answer = None, _answer_to(request)
            failed = f" -> {self._answer}" if isinstance(self._answer, KubeError) else ""
            return f"{request.what}{failed}"
        if not self._task:
            self._ready |= {key: None for key, at in self.timers.items() if at <= time.time()}
            if not self._ready:
                return None
            self._key = next(iter(self._ready))
            del self._ready[self._key]
            self.timers.pop(self._key, None)
            self._task, self._answer = self._handle(self._key), None
        self._resume()
        return f"sends {self.request.what}" if self.request else "done"

    def time_out(self):
        """Loses the request or its answer. Returns a request that may yet arrive."""
        request, self.request = self.request, None
        if self._task:
            self._answer = UnreachableError("timed out")
        return request

    def _resume(self):
        resume = self._task.throw if isinstance(self._answer, KubeError) else self._task.send
        try:
            self.request = resume(self._answer)
        except StopIteration:
            self._task = None
        except KubeError:
            self._task = None
            self.add_after(self._key, RETRY_AFTER)


class Late:
    """A request that its sender gave up on, and that may still arrive until the deadline."""

    def __init__(self, request, deadline):
        self.deadline = deadline
        self.request = request
        self._copies = self._copies_there()

    def meets_a_new_offer(self):
        """The moment at which a late create does harm."""
        return not self._copies_there() <= self._copies

    def arrive(self):
        with suppress(KubeError):
            self.request.perform()
            return f"{self.request.server.name} {self.request.what}"
        return None

    def _copies_there(self):
        return set(map(uid, self.request.server.objects[WORKLOADS].values()))


def _answer_to(request):
    try:
        return request.perform() if request.server.reachable else UnreachableError("no route to host")
    except KubeError as error:
        return error
