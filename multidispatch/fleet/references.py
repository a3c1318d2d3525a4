"""Objects that jobs depend on, such as training runtimes, cached for the check before an offer."""

from collections.abc import Iterable

from multidispatch.api.packed import Packed
from multidispatch.api.permissions import EACH_REFERENCE, WATCH, Permission, Scope
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds.base import Kind
from multidispatch.kube.watches import Watches

PERMISSIONS = (
    Permission(Scope.MANAGER, WATCH, EACH_REFERENCE),
    Permission(Scope.WORKER, WATCH, EACH_REFERENCE),
)


class References:
    def __init__(self, watches: Watches, kinds: Iterable[Kind]) -> None:
        resources = {resource for kind in kinds for resource in kind.references}
        self.informers = {resource: watches.add(resource, Packed.of) for resource in resources}
        self._watches = watches

    def loading(self, kind: Kind) -> bool:
        informers = (self.informers[resource] for resource in kind.references)
        return not all(map(self._watches.settled, informers))

    def known(self, kind: Kind) -> bool:
        """False where we may not read them. The offer then goes out unchecked."""
        informers = (self.informers[resource] for resource in kind.references)
        return all(informer.current or self._watches.absent(informer) for informer in informers)

    def find(self, resource: Resource, name: str, namespace: str) -> Json | None:
        packed = self.informers[resource].get(name, namespace)
        return packed.unpack() if packed else None
