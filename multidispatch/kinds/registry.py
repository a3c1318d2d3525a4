"""The kinds of job that a controller dispatches: built in, from the settings, and from plug-ins."""

from multidispatch.api.extensions import ExtensionError, load_entry_points
from multidispatch.api.resources import Resource
from multidispatch.api.settings import ExternalKind, Settings
from multidispatch.kinds.appwrapper import APPWRAPPER
from multidispatch.kinds.base import Kind
from multidispatch.kinds.batch import JOB
from multidispatch.kinds.pods import POD_BASED
from multidispatch.kinds.ray import RAY_CLUSTER, RAY_JOB, RAY_SERVICE
from multidispatch.kinds.training import JOBSET, KUBEFLOW_JOBS, TRAINJOB

ENTRY_POINTS = "multidispatch.kinds"
BUILT_IN = (JOB, JOBSET, *KUBEFLOW_JOBS, TRAINJOB, RAY_JOB, RAY_CLUSTER, RAY_SERVICE, APPWRAPPER)


def load_kinds(settings: Settings) -> dict[str, Kind]:
    kinds = {kind.name: kind for kind in (*BUILT_IN, *(POD_BASED if settings.pod_kinds else ()))}
    plugged_in = load_entry_points(ENTRY_POINTS, lambda one: isinstance(one, Kind), "an instance of Kind")
    for kind in (*map(_from_settings, settings.external_kinds), *plugged_in):
        if kind.name in kinds or any(kind.name == built_in.name for built_in in POD_BASED):
            raise ExtensionError(f"{kind.name} is built in, or was added twice; remove it from externalKinds")
        kinds[kind.name] = kind
    return kinds


def why_unknown(kind: str) -> str:
    if any(kind == built_in.name for built_in in POD_BASED):
        return (
            f"Dispatch of Pod-based kinds such as {kind} is off. An admin can turn on the podKinds setting."
        )
    return f"multidispatch does not know {kind}. An admin can add it to the externalKinds setting."


def _from_settings(external: ExternalKind) -> Kind:
    kind, version, group = external.name.split(".", 2)
    resource = Resource(f"{group}/{version}", kind, external.plural or plural_of(kind))
    return Kind(resource, **external.model_dump(exclude={"name", "plural"}, exclude_none=True))


def plural_of(kind: str) -> str:
    word = kind.lower()
    if word.endswith(("s", "x", "ch", "sh")):
        return f"{word}es"
    return f"{word[:-1]}ies" if word.endswith("y") and word[-2:-1] not in "aeiou" else f"{word}s"
