"""Kueue's objects that configure a fleet, as far as we read them."""

from functools import cached_property
from typing import Any

from pydantic import AliasPath, Field

from multidispatch.api import names
from multidispatch.api.model import Model


class Metadata(Model):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)


def at(path: str, default: Any = None) -> Any:
    """A field read from a dotted path, which keeps these models flat."""
    return Field(default=default, validation_alias=AliasPath(*path.split(".")))


class Object(Model):
    metadata: Metadata
    conditions: list[dict[str, Any]] = at("status.conditions", [])

    @property
    def name(self) -> str:
        return self.metadata.name

    def is_marked(self, annotation: str) -> bool:
        """These annotations all hold something back, so any value but "false" counts."""
        return self.metadata.annotations.get(annotation, "false").strip().lower() != "false"

    def condition(self, name: str) -> dict[str, Any]:
        return next((condition for condition in self.conditions if condition["type"] == name), {})


class AdmissionCheck(Object):
    controller_name: str = at("spec.controllerName", "")
    parameters: dict[str, str] = at("spec.parameters", {})

    @property
    def config_name(self) -> str | None:
        target = (self.parameters.get("apiGroup"), self.parameters.get("kind"))
        return self.parameters["name"] if target == ("kueue.x-k8s.io", "MultiKueueConfig") else None

    @property
    def is_signed(self) -> bool:
        """Whether a multidispatch, this one or another, was the last to answer it."""
        return bool(self.condition("Active").get("message", "").endswith(names.SIGNATURE))


class MultiKueueConfig(Object):
    clusters: tuple[str, ...] = at("spec.clusters", ())
    quota_management: str = at("spec.quotaManagement", "Manual")


class MultiKueueCluster(Object):
    location: str = at("spec.clusterSource.kubeConfig.location", "")
    location_type: str = at("spec.clusterSource.kubeConfig.locationType", "Secret")
    profile: str = at("spec.clusterSource.clusterProfileRef.name", "")

    @property
    def draining(self) -> bool:
        return self.is_marked(names.DRAIN)

    @cached_property
    def why_closed(self) -> str | None:
        return (
            "it is being drained"
            if self.draining
            else "it is cordoned"
            if self.is_marked(names.CORDON)
            else None
        )


class AccessProvider(Model):
    name: str
    cluster: dict[str, Any] = Field(default_factory=dict)


class ClusterProfile(Object):
    access_providers: tuple[AccessProvider, ...] = at("status.accessProviders", ())
    credential_providers: tuple[AccessProvider, ...] = at("status.credentialProviders", ())


class KubeconfigSecret(Model):
    metadata: Metadata
    kubeconfig: str | None = Field(default=None, repr=False)
    """Base64, as the API server sends it."""
    keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "KubeconfigSecret":
        data = raw.get("data", {})
        # Without other annotations: kubectl apply repeats the whole Secret in one.
        annotations = raw["metadata"].get("annotations", {})
        ours = {key: value for key, value in annotations.items() if key == names.RENEW_TOKEN_AT}
        metadata = Metadata.model_validate(raw["metadata"] | {"annotations": ours})
        return cls(metadata=metadata, kubeconfig=data.get("kubeconfig"), keys=tuple(data))
