"""The controller's settings."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from multidispatch.api import names
from multidispatch.api.model import Duration, StrictModel
from multidispatch.api.policy import OnWorkerLost, PolicySpec


class Address(NamedTuple):
    host: str
    port: int


def _address(text: object) -> Address:
    host, colon, port = str(text).strip().rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{str(text)[:60]!r} is not an address; write it like :8081 or 127.0.0.1:8081")
    return Address(host.strip("[]"), int(port))


def _matching(pattern: str, description: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text[:80]!r} is not {description}")
        return text

    return AfterValidator(check)


def _server_pattern(text: str) -> str:
    url = urlsplit(text)
    if url.scheme != "https" or url.port == 0 or not re.fullmatch(r"(\*\.)?[^*]+", url.hostname or ""):
        raise ValueError(
            f"{text[:80]!r} is not a server; write it like https://host:6443 or https://*.domain"
        )
    return text


def _path(text: object) -> Path:
    try:
        return Path(str(text).strip()).expanduser()
    except RuntimeError:
        raise ValueError(f"{str(text)[:80]!r} starts with an unknown home folder; write it in full") from None


def _lower(text: object) -> str:
    return str(text).strip().lower()


ListenAddress = Annotated[Address, BeforeValidator(_address)]
UserPath = Annotated[Path, BeforeValidator(_path)]
Name = Annotated[
    str,
    _matching(names.DNS_LABEL, "a name: up to 63 lower-case letters, digits and '-'"),
]
LabelValue = Annotated[
    str,
    _matching(
        r"[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?",
        "a label value: up to 63 letters, digits, '-', '_' and '.'",
    ),
]


FieldPath = Annotated[str, _matching(r"(spec|status)(\.([-\w]+|\*))+", "a field path, like spec.template")]


class CredentialPlugin(StrictModel):
    """A program that the admin allows us to run for a worker's short-lived credentials."""

    name: str = Field(min_length=1)
    command: str = Field(min_length=1)
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    servers: tuple[Annotated[str, AfterValidator(_server_pattern)], ...] = Field(min_length=1)
    proxy_url: str | None = Field(default=None, repr=False)
    api_version: str = "client.authentication.k8s.io/v1"


class ExternalKind(StrictModel):
    """A kind of job that has a Kueue integration of its own. The fields are those of `Kind`."""

    name: Annotated[
        str,
        _matching(r"[A-Za-z0-9]+\.v[a-z0-9]+\.[-a-z0-9.]+", "Kind.version.group, like Sweep.v1.example.com"),
    ]
    plural: Name | None = None
    operator: str | None = None
    managed_by: FieldPath | None = None
    suspend: FieldPath | None = None
    pod_templates: dict[str, FieldPath] = Field(default={"main": "spec.template"})
    active_counts: tuple[FieldPath, ...] = ("status.active",)
    active_condition: str | None = None
    succeeded: tuple[str, ...] | None = None
    failed: tuple[str, ...] | None = None
    self_deletion: tuple[FieldPath, ...] = ("spec.ttlSecondsAfterFinished",)
    forwarded: tuple[FieldPath, ...] | None = None
    pod_label: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name_alone(cls, value: object) -> object:
        return {"name": value} if isinstance(value, str) else value


class Settings(StrictModel):
    kubeconfig: UserPath | None = None
    context: str | None = None
    namespace: Name = "kueue-system"
    controller_name: str = Field(default=names.MULTIKUEUE, min_length=1)
    origin: LabelValue | None = None

    worker_lost_timeout: Duration = 900.0
    on_worker_lost: Annotated[OnWorkerLost, BeforeValidator(lambda text: _lower(text).title())] = (
        OnWorkerLost.RETRY
    )
    start_timeout: Duration = Field(default=120.0, gt=0)
    gc_interval: Duration = 60.0
    gc_hold_threshold: int = Field(default=10, ge=1)

    kubeconfig_dir: UserPath = Path("/etc/multikueue/kubeconfigs")
    credential_plugins: tuple[CredentialPlugin, ...] = ()

    default_policy: PolicySpec = Field(default_factory=PolicySpec)

    pod_kinds: bool = False
    external_kinds: tuple[ExternalKind, ...] = ()

    leader_elect: bool = False
    lease_duration: Duration = Field(default=15.0, ge=2)

    webhook: bool = True
    webhook_address: ListenAddress = Address("", 9443)
    webhook_cert_dir: UserPath | None = None
    webhook_service: Name | None = None
    logs_api: bool = False
    logs_address: ListenAddress = Address("", 9444)
    health_address: ListenAddress = Address("", 8081)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = "info"
    log_format: Annotated[Literal["text", "json"], BeforeValidator(_lower)] = "text"

    @property
    def drop_in(self) -> bool:
        return self.controller_name == names.MULTIKUEUE

    @property
    def own_origin(self) -> str:
        return self.origin or (names.KUEUE_ORIGIN if self.drop_in else "multidispatch")

    @property
    def probe_interval(self) -> float:
        """Ten seconds, or less where that would be a large part of the lost timeout."""
        return min(10.0, max(self.worker_lost_timeout / 5, 0.5))

    @model_validator(mode="after")
    def _keep_off_kueues_origin(self) -> Self:
        if not self.drop_in and self.origin == names.KUEUE_ORIGIN:
            raise ValueError(
                f"origin: {names.KUEUE_ORIGIN!r} belongs to Kueue's own MultiKueue, which would delete our "
                "copies; beside it, use another origin such as 'multidispatch'"
            )
        return self
