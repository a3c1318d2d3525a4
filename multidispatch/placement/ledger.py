"""How much of one worker's quota is taken, counting what its queues' statuses do not show yet."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from multidispatch.api.queues import ClusterQueue, Slot
from multidispatch.api.workload import Usage

STATUS_LAG = 3.0
"""A ClusterQueue's status is taken to include everything that happened this long ago."""


class Ledger:
    def __init__(self) -> None:
        self._claims: dict[Hashable, Usage] = {}
        self._claimed: defaultdict[str, Counter[Slot]] = defaultdict(Counter)
        self._open_offers: Counter[str] = Counter()
        self._ours: defaultdict[str, Counter[Slot]] = defaultdict(Counter)
        self._others: dict[str, Counter[Slot]] = {}
        self._changed_at: dict[str, float] = {}

    def used(self, queue: ClusterQueue, slot: Slot) -> int:
        name, reported = queue.name, queue.reserved.get(slot, 0)
        others = min(self._others[name][slot], reported) if name in self._others else 0
        return max(reported, others + self._ours[name][slot]) + self._claimed[name][slot]

    def open_offers(self, queue: str) -> int:
        return self._open_offers[queue]

    def claim(self, job: Hashable, usage: Usage) -> None:
        """Counts an offer until the worker has answered it."""
        self.drop_claim(job)
        self._claims[job] = usage
        self._claimed[usage.queue].update(dict(usage.amounts))
        self._open_offers[usage.queue] += 1

    def drop_claim(self, job: Hashable) -> bool:
        if usage := self._claims.pop(job, None):
            self._claimed[usage.queue].subtract(dict(usage.amounts))
            self._open_offers[usage.queue] -= 1
        return usage is not None

    def reserve(self, usage: Usage, queue: ClusterQueue | None, now: float) -> None:
        """The worker gave one of our copies quota."""
        if queue and now > self._changed_at.get(queue.name, 0) + STATUS_LAG:
            # Only while our own share stands still can we tell how much of the status is other people's.
            self._others[queue.name] = Counter(queue.reserved) - self._ours[queue.name]
        self._ours[usage.queue].update(dict(usage.amounts))
        self._changed_at[usage.queue] = now

    def release(self, usage: Usage, now: float) -> None:
        self._ours[usage.queue].subtract(dict(usage.amounts))
        self._changed_at[usage.queue] = now

    def status_changed(self, old: ClusterQueue, new: ClusterQueue, now: float) -> None:
        fell = bool(Counter(old.reserved) - Counter(new.reserved))
        if new.name in self._others and (fell or now > self._changed_at[new.name] + STATUS_LAG):
            self._others[new.name] &= Counter(new.reserved) - self._ours[new.name]
