"""The webhook configurations."""

from hack.generate.objects import NAMESPACE, WEBHOOK, labelled
from multidispatch.api.resources import MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS
from multidispatch.kinds.registry import BUILT_IN, POD_BASED
from multidispatch.server.registration import MUTATE_PATH, VALIDATE_PATH, mutating_webhook, validating_webhook


def configurations():
    return [
        _configuration(MUTATING_WEBHOOKS, mutating_webhook("jobs", BUILT_IN), MUTATE_PATH),
        _configuration(VALIDATING_WEBHOOKS, validating_webhook(), VALIDATE_PATH),
    ]


def pod_kind_rules():
    """They join the one webhook, and so keep out of every namespace that an overlay keeps it out of."""
    return mutating_webhook("jobs", POD_BASED)["rules"]


def _configuration(resource, webhook, path):
    service = {"name": WEBHOOK, "namespace": NAMESPACE, "path": path}
    return labelled(
        resource.new(WEBHOOK, webhooks=[webhook | {"clientConfig": {"service": service}}]), "webhook"
    )
