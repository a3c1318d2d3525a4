"""Which policy, and which clusters, stand behind each MultiKueueConfig."""

from typing import Any, NamedTuple

from multidispatch.api import resources
from multidispatch.api.multikueue import MultiKueueCluster, MultiKueueConfig
from multidispatch.api.permissions import WATCH, Permission, Scope
from multidispatch.api.policy import DispatchPolicy, PolicySpec
from multidispatch.kube.informer import Change, Informer
from multidispatch.kube.watches import Watches

PERMISSIONS = (Permission(Scope.MANAGER, WATCH, resources.DISPATCH_POLICIES),)


class Pool(NamedTuple):
    policy: PolicySpec
    clusters: tuple[str, ...] = ()
    """Those that the config lists, in its order, and then those that the policy selects."""
    problem: str | None = None
    """Why the policy is not known. Guessing could send a job where the admin forbade it."""


class Policies:
    def __init__(
        self,
        watches: Watches,
        configs: Informer[MultiKueueConfig],
        clusters: Informer[MultiKueueCluster],
        default: PolicySpec,
    ) -> None:
        self.informer = watches.add(resources.DISPATCH_POLICIES, DispatchPolicy.of)
        self._watches = watches
        self._configs = configs
        self._clusters = clusters
        self._default = default
        self._pools: dict[str, Pool] = {}
        informers: tuple[Informer[Any], ...] = (self.informer, configs, clusters)
        for informer in informers:
            informer.on_change.append(self._forget)
        watches.on_health.append(self._pools.clear)

    def pool(self, config_name: str | None) -> Pool:
        if (name := config_name or "") not in self._pools:
            self._pools[name] = self._resolve(name)
        return self._pools[name]

    def _forget(self, _: Change[Any]) -> None:
        self._pools.clear()

    def _resolve(self, name: str) -> Pool:
        config, stored = self._configs.get(name), self.informer.get(name)
        policy, listed = stored.spec if stored else self._default, config.clusters if config else ()
        selector, problem = policy.cluster_selector, None
        selected = {one.name for one in self._clusters if selector and selector.matches(one.metadata.labels)}
        if stored and stored.problem:
            problem = f"DispatchPolicy {name} is invalid: {stored.problem}"
        elif not self.informer.synced.is_set() and self._watches.discovery.serves(self.informer.resource):
            problem = f"DispatchPolicies cannot be read yet: {self.informer.error or 'loading'}"
        return Pool(policy, (*listed, *sorted(selected.difference(listed))), problem)
