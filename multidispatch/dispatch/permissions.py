"""Gathers the permissions that the modules declare, as RBAC rules."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from multidispatch.api import logs
from multidispatch.api.permissions import EACH_KIND, EACH_REFERENCE, Feature, Permission, Scope, rules_of
from multidispatch.api.resources import Json
from multidispatch.dispatch import controller, executor, garbage, inspection, supplies
from multidispatch.fleet import (
    conditions,
    connection,
    inventory,
    manager,
    policies,
    policy_status,
    quota,
    references,
    renewal,
    reports,
    wiring,
)
from multidispatch.kinds.base import Kind
from multidispatch.kinds.pods import POD_BASED
from multidispatch.kinds.registry import BUILT_IN

DECLARED = (
    *conditions.PERMISSIONS,
    *connection.PERMISSIONS,
    *controller.PERMISSIONS,
    *executor.PERMISSIONS,
    *garbage.PERMISSIONS,
    *inspection.PERMISSIONS,
    *inventory.PERMISSIONS,
    *logs.PERMISSIONS,
    *manager.PERMISSIONS,
    *policies.PERMISSIONS,
    *policy_status.PERMISSIONS,
    *quota.PERMISSIONS,
    *references.PERMISSIONS,
    *renewal.PERMISSIONS,
    *reports.PERMISSIONS,
    *supplies.PERMISSIONS,
    *wiring.PERMISSIONS,
)
_KINDS_OF = {Feature.CORE: BUILT_IN, Feature.POD_KINDS: POD_BASED}


class WorkerRules(NamedTuple):
    cluster_wide: list[Json]
    """Only reads, unless namespaces follow their jobs."""
    namespaced: list[Json]
    """Needed only in the namespaces where jobs run."""


def worker_rules(
    features: Collection[Feature] = (Feature.CORE,), more_kinds: Iterable[Kind] = ()
) -> WorkerRules:
    more_kinds = tuple(more_kinds)
    return WorkerRules(
        rules(Scope.WORKER, features, more_kinds), rules(Scope.WORKER_NAMESPACES, features, more_kinds)
    )


def rules(
    scope: Scope, features: Collection[Feature] = (Feature.CORE,), more_kinds: Iterable[Kind] = ()
) -> list[Json]:
    """What these features need in one scope, with their built-in kinds and any others."""
    kinds = [*more_kinds, *(kind for feature in features for kind in _KINDS_OF.get(feature, ()))]
    return rules_of(one for one in _needed(features, kinds) if one.scope is scope)


def _needed(features: Collection[Feature], kinds: list[Kind]) -> Iterator[Permission]:
    for one in DECLARED:
        if one.resource is EACH_KIND:
            yield from (one._replace(resource=kind.resource) for kind in kinds)
        elif one.resource is EACH_REFERENCE:
            yield from (one._replace(resource=resource) for kind in kinds for resource in kind.references)
        elif one.feature in features:
            yield one
