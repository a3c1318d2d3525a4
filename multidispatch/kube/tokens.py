"""Service account tokens that expire."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from multidispatch.kube.client import Client, path_of
from multidispatch.kube.errors import CredentialError

SHORTEST_LIFE = 600
"""Kubernetes issues nothing shorter."""


class _ServiceAccounts(NamedTuple):
    api_version: str = "v1"
    plural: str = "serviceaccounts"


@dataclass(frozen=True)
class Token:
    """What a token says about itself. Nothing is verified."""

    text: str = field(repr=False)
    namespace: str
    account: str
    life: int

    @classmethod
    def parse(cls, text: object) -> "Token":
        try:
            # Strictly a JWT's characters, since it is written into a kubeconfig.
            if isinstance(text, str) and re.fullmatch(r"[-.\w]+", text, re.ASCII):
                claims = claims_of(text)
                system, kind, namespace, account = claims["sub"].split(":")
                if (system, kind) == ("system", "serviceaccount") and namespace and account:
                    return cls(text, namespace, account, int(claims["exp"] - claims["iat"]))
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise CredentialError("the token is not a service account's, or does not expire")


def claims_of(jwt: str) -> Any:
    """Raises a ValueError if it is not a JWT."""
    _header, claims, _signature = jwt.split(".")
    return orjson.loads(base64.urlsafe_b64decode(claims + "=="))


async def request_token(client: Client, namespace: str, account: str, life: int) -> Token:
    """The server may grant a shorter life than was asked for."""
    path = path_of(_ServiceAccounts(), namespace, account, "token")
    body = {"spec": {"expirationSeconds": max(life, SHORTEST_LIFE)}}
    status = (await client.transport.request("POST", path, body=body)).get("status")
    token = Token.parse(status.get("token") if isinstance(status, dict) else None)
    if (token.namespace, token.account) != (namespace, account):
        raise CredentialError("the server issued a token for another account")
    return token
