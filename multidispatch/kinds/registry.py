"""The kinds of job that a controller dispatches."""

from multidispatch.api.settings import Settings
from multidispatch.kinds.base import Kind
from multidispatch.kinds.batch import JOB


def load_kinds(settings: Settings) -> dict[str, Kind]:
    return {kind.name: kind for kind in (JOB,)}
