"""How each cluster stands for each shape of job, kept until that cluster changes.

Few clusters change between two jobs of a burst, so placing one costs about the same on any size of fleet.
"""

from collections import OrderedDict
from collections.abc import Hashable

from multidispatch.fleet.policies import Pool
from multidispatch.placement.request import Standing

MAX_SHAPES = 100


class Standings:
    def __init__(self) -> None:
        self._by_shape: OrderedDict[Hashable, tuple[Pool, dict[str, Standing]]] = OrderedDict()

    def of(self, shape: Hashable, pool: Pool) -> dict[str, Standing]:
        """By cluster, for the caller to fill. A change to a policy or MultiKueueCluster makes a new pool."""
        kept = self._by_shape.pop(shape, None)
        standings = kept[1] if kept and kept[0] is pool else {}
        self._by_shape[shape] = pool, standings
        if len(self._by_shape) > MAX_SHAPES:
            self._by_shape.popitem(last=False)
        return standings

    def forget(self, cluster: str) -> None:
        for _, standings in self._by_shape.values():
            standings.pop(cluster, None)
