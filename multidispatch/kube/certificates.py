"""A small certificate authority, for TLS between programs that we set up ourselves."""

import ipaddress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=3650)
CLOCK_SKEW = timedelta(hours=1)

_Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@dataclass(frozen=True)
class KeyPair:
    """A certificate and its private key, both PEM."""

    certificate: bytes
    key: bytes = field(repr=False)


class Authority(KeyPair):
    """A key pair that signs others. `Authority(certificate, key)` restores a stored one."""

    @classmethod
    def create(cls, name: str, *, lifetime: timedelta = LIFETIME) -> Self:
        # Kueue's certificate rotator accepts only a CA that has an RSA key and is valid for its own name.
        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        signing_only = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=True,
            crl_sign=True,
            content_commitment=False,
            key_encipherment=False,
            data_encipherment=False,
            key_agreement=False,
            encipher_only=False,
            decipher_only=False,
        )
        certificate = (
            _draft(name, key, lifetime)
            .issuer_name(_subject(name))
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signing_only, critical=True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
            .sign(key, hashes.SHA256())
        )
        return cls(certificate.public_bytes(serialization.Encoding.PEM), _pem(key))

    def issue_serving(self, host: str, *more_hosts: str, lifetime: timedelta = LIFETIME) -> KeyPair:
        """A server's certificate for these DNS names or IP addresses."""
        names = x509.SubjectAlternativeName([_alternative_name(name) for name in (host, *more_hosts)])
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        return self._issue("server", lifetime, usage, names)

    def issue_client(self, user: str, *, lifetime: timedelta = LIFETIME) -> KeyPair:
        return self._issue(user, lifetime, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]))

    def _issue(self, name: str, lifetime: timedelta, *extensions: x509.ExtensionType) -> KeyPair:
        signer = serialization.load_pem_private_key(self.key, password=None)
        if not isinstance(signer, _Key):
            raise ValueError("the certificate authority's key is neither RSA nor ECDSA")
        key = ec.generate_private_key(ec.SECP256R1())
        draft = (
            _draft(name, key, lifetime)
            .issuer_name(x509.load_pem_x509_certificate(self.certificate).subject)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        )
        signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
        for extension in (signed_by, *extensions):
            draft = draft.add_extension(extension, critical=False)
        certificate = draft.sign(signer, hashes.SHA256())
        return KeyPair(certificate.public_bytes(serialization.Encoding.PEM), _pem(key))


def _draft(name: str, key: _Key, lifetime: timedelta) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(_subject(name))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _pem(key: _Key) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
