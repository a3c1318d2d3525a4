"""Which AdmissionChecks are multidispatch's, for a reader who cannot see the controller's settings."""

from collections.abc import Iterable

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.resources import Json

SIDE_BY_SIDE = f"{names.GROUP}/dispatcher"


def dispatches(check: AdmissionCheck) -> bool:
    """Whether it sends jobs to other clusters, through us or through Kueue."""
    return bool(check.config_name) or check.controller_name == names.MULTIKUEUE


def dispatching_checks(raws: Iterable[Json]) -> list[AdmissionCheck]:
    return list(filter(dispatches, map(AdmissionCheck.model_validate, raws)))


def our_checks(raws: Iterable[Json]) -> list[AdmissionCheck]:
    """Where some check has a controller name of its own, those with Kueue's name are ours only if signed."""
    checks = dispatching_checks(raws)
    if all(check.controller_name == names.MULTIKUEUE for check in checks):
        return checks
    return [check for check in checks if check.controller_name != names.MULTIKUEUE or check.is_signed]
