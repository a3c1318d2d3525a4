"""Reading a worker's kubeconfig, which is not trusted.

Client libraries let a kubeconfig run programs and read files. This reader takes inline data only, and
leaves it to the caller to say whether an `exec` section names something that the admin has allowed.
"""

import base64
import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from multidispatch.kube.documents import DocumentError, parse_document
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.transport import Json

ExecResolver = Callable[[Json, Endpoint], Endpoint]
"""Given a user's `exec` section and the endpoint so far, returns it with credentials, or raises."""

_FLATTEN = "embed the data with `kubectl config view --flatten --minify`"
_REFUSED_IN_ANY_CLUSTER = {
    "certificate-authority": f"it would read a local file; {_FLATTEN}",
    "insecure-skip-tls-verify": "the server would go unverified; give certificate-authority-data",
}
_REFUSED_IN_ANY_USER = {
    "tokenFile": "it would read a local file; put the token itself under `token`",
    "client-certificate": f"it would read a local file; {_FLATTEN}",
    "client-key": f"it would read a local file; {_FLATTEN}",
}
_REFUSED_IN_CURRENT_USER = {
    "auth-provider": "it could run a program; use a token, a client certificate or a credential plugin",
    "username": "basic authentication is weak; use a token or a client certificate",
    "password": "basic authentication is weak; use a token or a client certificate",
    **dict.fromkeys(("as", "as-uid", "as-groups", "as-user-extra"), "use that user's own credentials"),
}
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


def read_kubeconfig(content: bytes, resolve_exec: ExecResolver) -> Endpoint:
    config = _parse(content)
    clusters, users = _by_name(config, "cluster"), _by_name(config, "user")
    for cluster in clusters.values():
        _refuse(cluster, _REFUSED_IN_ANY_CLUSTER)
    for user in users.values():
        _refuse(user, _REFUSED_IN_ANY_USER)
    context = _current_context(config)
    cluster, user = (
        _pick(clusters, "cluster", context.get("cluster")),
        _pick(users, "user", context.get("user")),
    )
    _refuse(user, _REFUSED_IN_CURRENT_USER)
    if user.get("exec"):
        return resolve_exec(_mapping(user["exec"], "exec"), read_cluster(cluster))
    return read_cluster(cluster, _identity(user))


def read_cluster(cluster: Json, identity: Identity | None = None) -> Endpoint:
    """The endpoint that a kubeconfig's `cluster` section describes."""
    _refuse(cluster, _REFUSED_IN_ANY_CLUSTER)
    proxy = _text(cluster, "proxy-url")
    if proxy and not proxy.startswith(("http://", "https://")):
        raise CredentialError("proxy-url must start with http:// or https://; SOCKS is not supported")
    server_name = _text(cluster, "tls-server-name")
    if server_name and not _is_host(server_name.lower()):
        raise CredentialError("`tls-server-name` must be a DNS name or IP address")
    identity = identity or Identity()
    endpoint = Endpoint(
        server=_server(_text(cluster, "server") or ""),
        credentials=identity,
        ca=_pem(cluster, "certificate-authority-data"),
        tls_server_name=server_name,
        proxy=proxy,
    )
    endpoint.tls_context(identity)  # Raises now what the first request would.
    return endpoint


def _parse(content: bytes) -> Json:
    try:
        config = parse_document(content)
    except DocumentError as error:
        raise CredentialError(f"the kubeconfig cannot be read: {error}") from None
    if isinstance(config, str) and b"clusters" in (_base64(config) or b""):
        raise CredentialError(
            "the kubeconfig is base64-encoded twice; in a Secret, encode it once under `data` "
            "or not at all under `stringData`"
        )
    if not isinstance(config, dict) or not config.get("clusters"):
        raise CredentialError("this is not a kubeconfig: it has no `clusters`")
    return config


def _mapping(value: object, what: str) -> Json:
    if not isinstance(value, dict):
        raise CredentialError(f"each `{what}` in a kubeconfig must be a mapping; check the indentation")
    return value


def _by_name(config: Json, what: str) -> dict[str, Json]:
    entries = config.get(f"{what}s") or []
    if not isinstance(entries, list):
        raise CredentialError(f"`{what}s` must be a list; check the indentation")
    named = {
        _text(_mapping(entry, what), "name") or "": _mapping(entry.get(what) or {}, what) for entry in entries
    }
    if len(named) < len(entries):
        raise CredentialError(f"two {what}s have the same name; keep one of them")
    return named


def _current_context(config: Json) -> Json:
    contexts = _by_name(config, "context")
    if name := _text(config, "current-context"):
        return _pick(contexts, "context", name)
    if len(contexts) != 1:
        raise CredentialError(f"current-context is not set, and there are {len(contexts)} contexts; set it")
    return next(iter(contexts.values()))


def _pick(entries: dict[str, Json], what: str, name: object) -> Json:
    if not isinstance(name, str) or name.strip() not in entries:
        shown = f"named {name[:60]!r}" if isinstance(name, str) else "for the current context"
        raise CredentialError(f"the kubeconfig has no {what} {shown}; add it, or correct the name")
    return entries[name.strip()]


def _refuse(section: Json, reasons: dict[str, str]) -> None:
    for key, reason in reasons.items():
        if section.get(key) and section[key] != "false":
            raise CredentialError(f"`{key}` is not allowed: {reason}")


def _text(section: Json, key: str) -> str | None:
    value: Any = section.get(key)
    if value is not None and not isinstance(value, str):
        raise CredentialError(f"`{key}` must be text; put it in quotes")
    return (value or "").strip() or None


def _base64(text: str) -> bytes | None:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return None


def _pem(section: Json, key: str) -> bytes | None:
    if not (text := _text(section, key)):
        return None
    if b"-----BEGIN" not in (pem := _base64(text) or b""):
        raise CredentialError(f"`{key}` must be a PEM file, base64-encoded once; export it with `--raw`")
    return pem


def _identity(user: Json) -> Identity:
    identity = Identity(
        _text(user, "token"), _pem(user, "client-certificate-data"), _pem(user, "client-key-data")
    )
    if identity == Identity():
        raise CredentialError("the current user has no token, client certificate or credential plugin")
    if identity.token and not is_token(identity.token):
        raise CredentialError(
            "`token` holds spaces, line breaks or other stray characters; put it on one line"
        )
    return identity


def is_token(text: str) -> bool:
    return re.fullmatch(r"[!-~]+", text) is not None


def _server(text: str) -> str:
    if not text.startswith("https://"):
        raise CredentialError("`server` must be a URL that starts with https://")
    with suppress(ValueError):
        url = urlsplit(text)
        plain = is_token(text) and not re.search(r"[@?#\\]", text) and url.port != 0
        if plain and _is_host(url.hostname or ""):
            return text.rstrip("/")
    raise CredentialError(
        "`server` must be https://HOST[:PORT][/PATH], where HOST is a DNS name or IP address"
    )


def _is_host(host: str) -> bool:
    if len(host) <= 253 and re.fullmatch(rf"{_DNS_LABEL}(\.{_DNS_LABEL})*", host):
        return True
    with suppress(ValueError):
        return ipaddress.ip_address(host) is not None
    return False
