"""How much a ClusterQueue can take, with what it may borrow through its cohort and that cohort's parents."""

from collections.abc import Callable, Iterable

from multidispatch.api.multikueue import Metadata
from multidispatch.api.queues import ClusterQueue, Cohort, QuotaHolder, Slot

MAX_DEPTH = 20
"""Deeper than this is a cycle, in which Kueue admits nothing."""


class QuotaTree:
    def __init__(
        self,
        queues: Iterable[ClusterQueue],
        cohorts: Iterable[Cohort],
        used: Callable[[ClusterQueue, Slot], int],
    ) -> None:
        self._used = used
        self._cohorts = {cohort.name: cohort for cohort in cohorts}
        self._children: dict[str, list[QuotaHolder]] = {}
        for node in (*queues, *self._cohorts.values()):
            if node.parent:
                self._children.setdefault(node.parent, []).append(node)
                self._cohorts.setdefault(node.parent, Cohort(metadata=Metadata(name=node.parent)))

    def available(self, node: QuotaHolder, slot: Slot) -> int:
        if self._in_cycle(node):
            return 0
        total, kept, used = self._balance(node, slot)
        if not node.parent:
            return total - used
        from_parent = self.available(self._cohorts[node.parent], slot)
        if (quota := node.quotas.get(slot)) and quota.borrowing_limit is not None:
            from_parent = min(from_parent, total - max(kept, used) + quota.borrowing_limit)
        return max(kept - used, 0) + from_parent

    def _in_cycle(self, node: QuotaHolder) -> bool:
        for _ in range(MAX_DEPTH):
            if not node.parent:
                return False
            node = self._cohorts[node.parent]
        return True

    def _balance(self, node: QuotaHolder, slot: Slot) -> tuple[int, int, int]:
        """The quota of the node and what its children lend it, the part it never lends, and its usage."""
        quota = node.quotas.get(slot)
        total, used = quota.nominal_quota if quota else 0, 0
        if isinstance(node, ClusterQueue):
            used = self._used(node, slot)
        else:
            for child in self._children.get(node.name, ()):
                child_total, child_kept, child_used = self._balance(child, slot)
                total += child_total - child_kept
                used += max(child_used - child_kept, 0)
        kept = max(total - quota.lending_limit, 0) if quota and quota.lending_limit is not None else 0
        return total, kept, used
