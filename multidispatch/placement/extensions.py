"""Filters and scorers from other packages."""

from collections import Counter
from typing import NamedTuple

from multidispatch.api.extensions import load_entry_points
from multidispatch.api.objects import JobKey, dig
from multidispatch.api.resources import Json
from multidispatch.placement.demand import Demand
from multidispatch.placement.request import Filter, JobInfo, Scorer


class Extensions(NamedTuple):
    filters: tuple[Filter, ...] = ()
    scorers: tuple[Scorer, ...] = ()


def load_extensions() -> Extensions:
    groups = ("multidispatch.filters", "multidispatch.scorers")
    return Extensions(*(load_entry_points(group, callable, "a function") for group in groups))


def describe(key: JobKey, job: Json, demand: Demand) -> JobInfo:
    totals: Counter[str] = Counter()
    for pod_set in demand.pod_sets:
        totals.update(dict(pod_set.amounts))
    requests = {resource: thousandths / 1000 for resource, thousandths in totals.items()}
    return JobInfo(*key, dig(job, "metadata.labels", {}), dig(job, "metadata.annotations", {}), requests)
