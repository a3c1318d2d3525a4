"""When credentials stop working, as far as they say so themselves."""

import base64

import orjson
from cryptography import x509

from multidispatch.kube.endpoint import Identity


def expires_at(identity: Identity) -> float | None:
    """The earlier of a JWT's `exp` and a certificate's `notAfter`. Nothing is verified."""
    times = (_token_expiry(identity.token or ""), _certificate_expiry(identity.certificate or b""))
    return min((one for one in times if one is not None), default=None)


def _token_expiry(token: str) -> float | None:
    try:
        _header, claims, _signature = token.split(".")
        return float(orjson.loads(base64.urlsafe_b64decode(claims + "=="))["exp"])
    except (ValueError, KeyError, TypeError):
        return None  # A token may be opaque, or last for ever.


def _certificate_expiry(pem: bytes) -> float | None:
    try:
        chain = x509.load_pem_x509_certificates(pem)
    except (ValueError, x509.InvalidVersion):
        return None
    return min(one.not_valid_after_utc.timestamp() for one in chain)
