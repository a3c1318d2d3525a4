"""Our own webhook certificate: kept in a Secret, vouched for in the webhook configurations, and renewed.

Every replica runs this, and a write is guarded by what was read, so the first to write wins. Each certificate
has an authority of its own, whose key is thrown away.
"""

import asyncio
import base64
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

import structlog
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization

from multidispatch.api.logs import API_SERVICE, API_SERVICES
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.resources import MUTATING_WEBHOOKS, SECRETS, VALIDATING_WEBHOOKS, Json, Resource
from multidispatch.kube.certificates import Authority
from multidispatch.kube.client import Client
from multidispatch.kube.errors import ConflictError, KubeError
from multidispatch.server.tls import ServingCertificate

log = structlog.get_logger()

LIFETIME = timedelta(days=365)
RENEW_BEFORE = LIFETIME / 3
LOOK_EVERY = 10.0
"""Also the time that API servers get to learn of a new authority before we use it."""
RETRY_AFTER = 1.0

PERMISSIONS = (
    Permission(Scope.OWN_NAMESPACE, "get update", SECRETS),
    Permission(Scope.MANAGER, "get update", MUTATING_WEBHOOKS),
    Permission(Scope.MANAGER, "get update", VALIDATING_WEBHOOKS),
)
"""Each only for the one object that has the Service's name."""

_KEYS = ("tls.crt", "tls.key", "ca.crt")


class Issued(NamedTuple):
    certificate: bytes
    key: bytes
    authorities: bytes
    """This certificate's, and then its predecessor's."""

    @classmethod
    def create(cls, host: str, previous: "Issued | None", lifetime: timedelta = LIFETIME) -> Self:
        authority = Authority.create("multidispatch-ca", lifetime=lifetime)
        pair = authority.issue_serving(host, lifetime=lifetime)
        return cls(
            pair.certificate, pair.key, authority.certificate + (previous.authority if previous else b"")
        )

    @classmethod
    def read(cls, secret: Json, host: str) -> Self | None:
        """None unless the Secret holds all that it takes to serve this host."""
        try:
            issued = cls(*(base64.b64decode(secret["data"][key]) for key in _KEYS))
            certificate = x509.load_pem_x509_certificate(issued.certificate)
            certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(issued.authorities))
            hosts = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            ServingCertificate().use(issued.certificate, issued.key)
        except (KeyError, ValueError, OSError, InvalidSignature, x509.ExtensionNotFound):
            return None
        return issued if host in hosts.get_values_for_type(x509.DNSName) else None

    @property
    def data(self) -> Json:
        return {key: base64.b64encode(value).decode() for key, value in zip(_KEYS, self, strict=True)}

    @property
    def authority(self) -> bytes:
        return x509.load_pem_x509_certificate(self.authorities).public_bytes(serialization.Encoding.PEM)

    @property
    def time_left(self) -> timedelta:
        return x509.load_pem_x509_certificate(self.certificate).not_valid_after_utc - datetime.now(UTC)


class Issuer:
    """The Secret and both webhook configurations are named after the Service."""

    def __init__(
        self,
        client: Client,
        service: str,
        namespace: str,
        served: ServingCertificate,
        *,
        logs_api: bool = False,
    ) -> None:
        self.ready = asyncio.Event()
        self._client = client
        self._name = service
        self._namespace = namespace
        self._host = f"{service}.{namespace}.svc"
        self._served = served
        self._logs_api = logs_api
        self._in_use: Issued | None = None

    async def run(self) -> None:
        trusted, reported = None, None
        while True:
            try:
                trusted, reported = await self.look(trusted), None
                self.ready.set()
            except ConflictError:
                log.debug("another replica is writing the webhook certificate")
            except KubeError as error:
                if str(error) != reported:
                    fix = "check the webhookService setting, and apply the manifests again"
                    log.error("cannot keep the webhook certificate", error=str(error), fix=fix)
                reported = str(error)
            await asyncio.sleep(LOOK_EVERY if self.ready.is_set() else RETRY_AFTER)

    async def look(self, trusted: Issued | None = None) -> Issued:
        """Returns the certificate that the API server now trusts. Pass it to the next look."""
        # Read before the Secret, so that we can never replace authorities with older ones.
        configurations = {
            resource: await self._client.get(resource, self._name)
            for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS)
        }
        # An admin may have deleted it to unblock the cluster, which must not stop the webhook.
        if self._logs_api and (api_service := await self._client.find(API_SERVICES, API_SERVICE)):
            configurations[API_SERVICES] = api_service
        secret = await self._client.get(SECRETS, self._name, self._namespace)
        stored = Issued.read(secret, self._host)
        if stored and not self._in_use:
            self._use(stored)
        if not stored or stored.time_left < RENEW_BEFORE:
            stored = Issued.create(self._host, previous=stored)
            await self._client.replace(SECRETS, secret | {"data": stored.data})
            log.info("issued a webhook certificate", host=self._host)
        for resource, configuration in configurations.items():
            await self._vouch(resource, configuration, stored)
        if stored == trusted or not self._can_go_on(stored):
            self._use(stored)
        return stored

    def _can_go_on(self, stored: Issued) -> bool:
        """Whether the API server still accepts the certificate in use."""
        in_use = self._in_use
        return bool(in_use and in_use.authority in stored.authorities and in_use.time_left > timedelta(0))

    def _use(self, issued: Issued) -> None:
        self._served.use(issued.certificate, issued.key)
        self._in_use = issued

    async def _vouch(self, resource: Resource, configuration: Json, issued: Issued) -> None:
        bundle = issued.data["ca.crt"]
        clients = [webhook["clientConfig"] for webhook in configuration.get("webhooks", ())]
        if resource == API_SERVICES:
            clients = [configuration["spec"]]
        if any(client.get("caBundle") != bundle for client in clients):
            for client in clients:
                client["caBundle"] = bundle
            await self._client.replace(resource, configuration)
