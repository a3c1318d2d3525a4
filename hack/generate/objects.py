"""Names and metadata that the generated objects share with the written ones."""

NAME = "multidispatch"
NAMESPACE = "multidispatch-system"
WEBHOOK = "multidispatch-webhook"
"""The Service, its Secret and both configurations. It must sort after Kueue's, whose webhooks go first."""


def labelled(body, component, labels=None):
    body["metadata"]["labels"] = {
        "app.kubernetes.io/name": NAME,
        "app.kubernetes.io/part-of": NAME,
        "app.kubernetes.io/component": component,
        **(labels or {}),
    }
    return body
