"""Our CRDs, from the pydantic models that the controller reads them with."""

from collections.abc import Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from multidispatch.api.duration import format_duration
from multidispatch.api.model import READ_DURATION
from multidispatch.api.policy import DispatchPolicy, PolicySpec, PolicyStatus
from multidispatch.api.resources import CRDS, DISPATCH_POLICIES, WORKER_STATUSES, Json, Resource
from multidispatch.api.worker_status import WorkerReport

_SCALARS = {str: "string", int: "integer", bool: "boolean"}
_DURATION = r"^(0|([0-9]{1,6}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$"


def schema_of(annotation: Any, constraints: Sequence[object] = ()) -> Json:
    """A structural schema: unlike pydantic's own, it may hold no reference and no union."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner = [one for extra in arguments[1:] for one in getattr(extra, "metadata", [extra])]
        return schema_of(arguments[0], [*constraints, *inner])
    if origin in (Union, UnionType):
        return schema_of(next(one for one in arguments if one is not NoneType), constraints)
    names = ("ge", "le", "min_length", "max_length")
    limits = {name: getattr(one, name) for one in constraints for name in names if hasattr(one, name)}
    if READ_DURATION in constraints:
        return _duration(limits.get("ge"))
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0])} | _renamed(limits, max_length="maxItems")
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if issubclass(annotation, Enum):
        return {"type": "string", "enum": [member.value for member in annotation]}
    if issubclass(annotation, BaseModel):
        return _object(annotation)
    bounds = _renamed(limits, ge="minimum", le="maximum", min_length="minLength", max_length="maxLength")
    return {"type": _SCALARS[annotation]} | bounds


def _renamed(limits: Json, **names: str) -> Json:
    return {names[name]: value for name, value in limits.items()}


def _duration(least: float | None) -> Json:
    rule, message = f"self.matches('{_DURATION}')", "must be a duration with units, like 90s, 15m or 1h30m"
    if least:
        rule += f" && duration(self) >= duration('{format_duration(least)}')"
        message += f", and at least {format_duration(least)}"
    return {
        "type": "string",
        "maxLength": 32,
        "x-kubernetes-validations": [{"rule": rule, "message": message}],
    }


def _object(model: type[BaseModel]) -> Json:
    properties = {field.alias: _property(field) for field in model.model_fields.values()}
    schema: Json = {"type": "object", "properties": properties}
    if required := [field.alias for field in model.model_fields.values() if field.is_required()]:
        schema["required"] = required
    if rules := getattr(model, "rules", None):
        schema["x-kubernetes-validations"] = [
            {"rule": one.expression, "message": one.message} for one in rules
        ]
    return schema


def _property(field: FieldInfo) -> Json:
    schema = {"description": field.description, **schema_of(field.annotation, field.metadata)}
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(default, BaseModel):
        schema["default"] = {}  # So that the API server fills in the defaults inside it.
    elif isinstance(default, float):
        schema["default"] = format_duration(default)
    elif default not in (None, (), {}, ""):
        schema["default"] = default.value if isinstance(default, Enum) else default
    return schema


def _crd(
    resource: Resource,
    description: str | None,
    short_name: str,
    fields: Json,
    columns: list[tuple[str, str, str]],
) -> Json:
    schema = {"type": "object", "description": description, "properties": fields}
    columns = [*columns, ("Age", "date", ".metadata.creationTimestamp")]
    version = {
        "name": resource.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        # A WorkerStatus has nothing but its status, so one request can create it whole.
        "subresources": {"status": {}} if "spec" in fields else {},
        "additionalPrinterColumns": [
            dict(zip(("name", "type", "jsonPath"), one, strict=True)) for one in columns
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    names = {
        "kind": resource.kind,
        "plural": resource.plural,
        "singular": resource.kind.lower(),
        "shortNames": [short_name],
        "categories": ["multidispatch"],
    }
    spec = {"group": resource.group, "scope": "Cluster", "names": names, "versions": [version]}
    return CRDS.new(f"{resource.plural}.{resource.group}", spec=spec)


def crds() -> list[Json]:
    policy = {
        "spec": {"description": "How jobs are placed.", "default": {}, **schema_of(PolicySpec)},
        "status": {"description": "Whether the policy is in force.", **schema_of(PolicyStatus)},
    }
    policy_columns = [
        ("Strategy", "string", ".spec.strategy"),
        ("Clusters", "integer", ".status.clusters"),
        ("Active", "string", '.status.conditions[?(@.type=="Active")].status'),
    ]
    worker = {"status": {"description": "The worker, as last published.", **schema_of(WorkerReport)}}
    worker_columns = [
        ("Health", "string", ".status.health"),
        ("Running", "integer", ".status.running"),
        ("Waiting", "integer", ".status.waiting"),
        ("Free", "string", ".status.free"),
        ("Message", "string", ".status.message"),
    ]
    return [
        _crd(DISPATCH_POLICIES, DispatchPolicy.__doc__, "dpol", policy, policy_columns),
        _crd(WORKER_STATUSES, WorkerReport.__doc__, "workers", worker, worker_columns),
    ]
