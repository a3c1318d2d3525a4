"""The jobs that wait for a worker, grouped so that a change in capacity wakes only a few of them."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from multidispatch.api.objects import JobKey
from multidispatch.placement.demand import Demand

WAKE_AT_ONCE = 4
"""Each job that takes the room changes the capacity again, which wakes the next few."""
LOOK_AT_MOST = 200


class Shape(NamedTuple):
    """Jobs of one shape fit, or do not fit, the same clusters."""

    config: str
    demand: Demand
    rest: Hashable


class WaitingRoom:
    def __init__(self) -> None:
        self._shape_of: dict[JobKey, Shape] = {}
        self._by_shape: dict[Shape, OrderedDict[JobKey, frozenset[str]]] = {}

    def shapes(self) -> Iterator[Shape]:
        return iter(list(self._by_shape))

    def is_first(self, key: JobKey, shape: Shape) -> bool:
        return next(iter(self._by_shape.get(shape, ())), key) == key

    def enter(self, key: JobKey, shape: Shape, tried: frozenset[str]) -> JobKey | None:
        """`tried` are clusters whose room is no news to the job. It keeps its place if it has one.

        A job that has changed its shape leaves the old line, with the same result as `leave`.
        """
        next_in_line = self.leave(key) if self._shape_of.get(key) != shape else None
        self._shape_of[key] = shape
        self._by_shape.setdefault(shape, OrderedDict())[key] = tried
        return next_in_line

    def has_tried(self, key: JobKey, clusters: tuple[str, ...]) -> None:
        if shape := self._shape_of.get(key):
            self._by_shape[shape][key] |= frozenset(clusters)

    def leave(self, key: JobKey) -> JobKey | None:
        """Returns the job that has become the first of its shape, if one has."""
        if (shape := self._shape_of.pop(key, None)) is None:
            return None
        was_first, jobs = self.is_first(key, shape), self._by_shape[shape]
        del jobs[key]
        if not jobs:
            del self._by_shape[shape]
        return next(iter(jobs), None) if was_first else None

    def next_for(self, shape: Shape, cluster: str) -> list[JobKey]:
        oldest = islice(self._by_shape.get(shape, OrderedDict()).items(), LOOK_AT_MOST)
        return list(islice((key for key, tried in oldest if cluster not in tried), WAKE_AT_ONCE))
