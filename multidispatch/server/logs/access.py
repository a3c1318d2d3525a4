"""Who is asking, on the word of the manager's API server alone, and whether they may read logs."""

import ssl
from dataclasses import dataclass
from http import HTTPStatus
from typing import Self
from urllib.parse import unquote

import orjson
from aiohttp import web

from multidispatch.api.logs import ACCESS_REVIEWS, AUTHENTICATION
from multidispatch.api.objects import dig
from multidispatch.api.resources import CONFIG_MAPS
from multidispatch.kube.client import Client
from multidispatch.server.listen import ServerError
from multidispatch.server.logs.errors import RefusedError


@dataclass(frozen=True)
class Caller:
    user: str
    uid: str
    groups: list[str]
    extra: dict[str, list[str]]


@dataclass(frozen=True)
class FrontProxy:
    """How the API server proves itself to us, and the headers in which it names its user."""

    ca: str
    allowed_names: list[str]
    """As in Kubernetes, none means any certificate of that CA."""
    user_headers: list[str]
    uid_headers: list[str]
    group_headers: list[str]
    extra_prefixes: list[str]

    @classmethod
    async def read(cls, manager: Client) -> Self:
        data = (await manager.get(CONFIG_MAPS, AUTHENTICATION, "kube-system")).get("data", {})
        keys = ("allowed-names", "username-headers", "uid-headers", "group-headers", "extra-headers-prefix")
        try:
            lists = [orjson.loads(data.get(f"requestheader-{key}") or "[]") or [] for key in keys]
            proxy = cls(data["requestheader-client-ca-file"], *lists)
            proxy.verify_clients(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        except (KeyError, ValueError, ssl.SSLError):
            raise ServerError(
                f"ConfigMap kube-system/{AUTHENTICATION} has no usable front-proxy settings. Give the "
                "manager's API server its --requestheader-* flags, or turn off the logsApi setting"
            ) from None
        return proxy

    def verify_clients(self, context: ssl.SSLContext) -> None:
        # A wrong certificate fails the handshake. A missing one gets as far as a 401 that explains itself.
        context.verify_mode = ssl.CERT_OPTIONAL
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # The CA may be an intermediate.
        context.load_verify_locations(cadata=self.ca)

    def caller_of(self, request: web.Request) -> Caller:
        """For a request that came through a context prepared by `verify_clients`."""
        certificate = request.get_extra_info("peercert") or {}
        names = [
            value for part in certificate.get("subject", ()) for key, value in part if key == "commonName"
        ]
        allowed = not self.allowed_names or (len(names) == 1 and names[0] in self.allowed_names)

        def values(headers: list[str]) -> list[str]:
            return [value for header in headers for value in request.headers.getall(header, ()) if value]

        if not (certificate and allowed and (users := values(self.user_headers))):
            raise RefusedError(HTTPStatus.UNAUTHORIZED, "ask through the manager's API server")
        extra: dict[str, list[str]] = {}
        for header, value in request.headers.items():
            for prefix in self.extra_prefixes:
                if header.lower().startswith(prefix.lower()):
                    extra.setdefault(unquote(header[len(prefix) :].lower()), []).append(value)
        return Caller(users[0], next(iter(values(self.uid_headers)), ""), values(self.group_headers), extra)


async def authorize(manager: Client, caller: Caller, namespace: str) -> None:
    """The test is the one that the caller would face if the Pods ran on the manager."""
    spec = {
        "user": caller.user,
        "uid": caller.uid,
        "groups": caller.groups,
        "extra": caller.extra,
        "resourceAttributes": {
            "verb": "get",
            "version": "v1",
            "resource": "pods",
            "subresource": "log",
            "namespace": namespace,
        },
    }
    body = {"apiVersion": ACCESS_REVIEWS.api_version, "kind": ACCESS_REVIEWS.kind, "spec": spec}
    if dig(await manager.create(ACCESS_REVIEWS, body), "status.allowed") is not True:
        raise RefusedError(
            HTTPStatus.FORBIDDEN,
            f"{caller.user} may not read logs in namespace {namespace}. "
            "Ask an admin for `get` on pods/log there, on the manager",
        )
