"""Which requests the API server should send to our webhooks."""

from collections.abc import Iterable

from multidispatch.api import names
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds import runtimes
from multidispatch.kinds.base import Kind

MUTATE_PATH = "/mutate"
VALIDATE_PATH = "/validate"
SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease", "kueue-system", "multidispatch-system")


def mutating_webhook(name: str, kinds: Iterable[Kind]) -> Json:
    """Sees only objects that name a queue, so our being down blocks nothing else.

    Kueue may add that label itself. Its webhooks run before ours, because their configuration's name
    sorts first.
    """
    # An update to a StatefulSet could drop the gate from its template. A Pod's gates cannot be added to.
    rules = [_rule(kind.resource, update=kind.pod_based and bool(kind.forwarded)) for kind in kinds]
    queued = {"key": names.QUEUE_NAME, "operator": "Exists"}
    # In whichever namespace we run, and even if it has a default queue, our Pods must not wait for us.
    not_ours = {"key": "app.kubernetes.io/name", "operator": "NotIn", "values": ["multidispatch"]}
    return _webhook(name, rules) | {
        "reinvocationPolicy": "IfNeeded",
        "objectSelector": {"matchExpressions": [queued, not_ours]},
    }


def validating_webhook() -> Json:
    # A runtime may have nothing to do with Kueue, and each is checked again before an offer.
    rules = [_rule(resource, update=True) for resource in runtimes.RESOURCES]
    return _webhook("runtimes", rules) | {"failurePolicy": "Ignore"}


def _webhook(name: str, rules: list[Json]) -> Json:
    outside_system = {
        "key": "kubernetes.io/metadata.name",
        "operator": "NotIn",
        "values": list(SYSTEM_NAMESPACES),
    }
    return {
        "name": f"{name}.{names.GROUP}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "timeoutSeconds": 10,
        "namespaceSelector": {"matchExpressions": [outside_system]},
        "rules": rules,
    }


def _rule(resource: Resource, *, update: bool) -> Json:
    return {
        "apiGroups": [resource.group],
        "apiVersions": [resource.api_version.rpartition("/")[2]],
        "resources": [resource.plural],
        "operations": ["CREATE", "UPDATE"] if update else ["CREATE"],
    }
