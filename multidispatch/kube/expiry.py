"""When credentials stop working, as far as they say so themselves."""

from cryptography import x509

from multidispatch.kube.endpoint import Identity
from multidispatch.kube.tokens import claims_of


def expires_at(identity: Identity) -> float | None:
    """The earlier of a JWT's `exp` and a certificate's `notAfter`. Nothing is verified."""
    times = (_token_expiry(identity.token or ""), _certificate_expiry(identity.certificate or b""))
    return min((one for one in times if one is not None), default=None)


def _token_expiry(token: str) -> float | None:
    try:
        return float(claims_of(token)["exp"])
    except (ValueError, KeyError, TypeError):
        return None  # A token may be opaque, or last for ever.


def _certificate_expiry(pem: bytes) -> float | None:
    try:
        chain = x509.load_pem_x509_certificates(pem)
    except (ValueError, x509.InvalidVersion):
        return None
    return min(one.not_valid_after_utc.timestamp() for one in chain)
