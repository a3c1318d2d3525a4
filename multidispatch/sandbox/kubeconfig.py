"""Kubeconfig files with everything inline, which is the only kind that MultiKueue accepts."""

from typing import NamedTuple

import yaml

from multidispatch.sandbox.files import base64_text


class Context(NamedTuple):
    name: str
    server: str
    ca: bytes
    token: str


def render(*contexts: Context) -> str:
    """The first context is the current one."""
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": contexts[0].name,
            "contexts": [{"name": c.name, "context": {"cluster": c.name, "user": c.name}} for c in contexts],
            "users": [{"name": c.name, "user": {"token": c.token}} for c in contexts],
            "clusters": [
                {
                    "name": c.name,
                    "cluster": {"server": c.server, "certificate-authority-data": base64_text(c.ca)},
                }
                for c in contexts
            ],
        }
    )
