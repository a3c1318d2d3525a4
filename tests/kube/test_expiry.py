import base64
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from multidispatch.kube.endpoint import Identity
from multidispatch.kube.expiry import expires_at


def jwt(claims: str) -> str:
    return f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.c2ln"


def certificate(until: int) -> bytes:
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=test")
    valid = (datetime.fromtimestamp(at, UTC).replace(tzinfo=None) for at in (0, until))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    return builder.sign(key, None).public_bytes(Encoding.PEM)


@pytest.mark.parametrize("padding", ["", " ", "  "])
def test_a_token_expires_at_its_exp(padding):
    assert expires_at(Identity(token=jwt('{"exp": 1900}' + padding))) == 1900


def test_the_first_part_to_expire_counts():
    chain = certificate(3000) + certificate(2000)
    assert expires_at(Identity(certificate=chain)) == 2000
    assert expires_at(Identity(token=jwt('{"exp": 1000}'), certificate=chain)) == 1000


@pytest.mark.parametrize(
    "token", [None, "opaque", "a.b.c", "a.é.c", jwt("{}"), jwt("[]"), jwt('{"exp": null}')]
)
def test_what_does_not_say_has_no_expiry(token):
    assert expires_at(Identity(token=token, certificate=b"not PEM")) is None
