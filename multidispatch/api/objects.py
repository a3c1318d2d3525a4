"""Small tools for Kubernetes objects held as plain dictionaries."""

import zlib
from collections.abc import Hashable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

import orjson

from multidispatch.api.resources import Json

Value = TypeVar("Value", bound=Hashable)


def shared(value: Value) -> Value:
    """An equal value that was seen lately, if there is one, so that a cache holds it once and not per job."""
    return cast(Value, _first_seen(value))


_first_seen = lru_cache(maxsize=4096, typed=True)(lambda value: value)


class JobKey(NamedTuple):
    """Names a job on every cluster. All of a job's Workloads, copies and Pods share it."""

    kind: str
    """`Job.batch`, or `Pod` in the core group."""
    namespace: str
    name: str

    @classmethod
    def of(cls, api_version: str, kind: str, namespace: str, name: str) -> "JobKey":
        return cls(kind_name(api_version, kind), shared(namespace), name)

    @classmethod
    def of_pod_group(cls, namespace: str, group: str) -> "JobKey":
        return cls("Pod", namespace, f"group/{group}")

    @property
    def is_pod_group(self) -> bool:
        return self.name.startswith("group/")

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


@lru_cache(maxsize=1024)
def kind_name(api_version: str, kind: str) -> str:
    group = api_version.rpartition("/")[0]
    return f"{kind}.{group}" if group else kind


def dig(raw: Any, path: str, default: Any = None) -> Any:
    """The value at a dotted path."""
    for key in path.split("."):
        if not isinstance(raw, dict) or (raw := raw.get(key)) is None:
            return default
    return raw


def put(raw: Json, path: str, value: object) -> None:
    """Sets the value at a dotted path. None removes it."""
    *parents, last = path.split(".")
    for key in parents:
        if not isinstance(raw.get(key), dict):
            if value is None:
                return
            raw[key] = {}
        raw = raw[key]
    if value is None:
        raw.pop(last, None)
    else:
        raw[last] = value


def each(raw: Any, path: str, name: str = "") -> Iterator[tuple[str, Json]]:
    """The objects at a path in which `*` stands for every entry of a list or map, each with its name."""
    head, star, rest = path.partition("*")
    found = dig(raw, head.strip(".")) if head.strip(".") else raw
    if not star:
        if isinstance(found, dict):
            yield name, found
    elif isinstance(found, dict):
        for key, entry in found.items():
            yield from each(entry, rest, key.lower())
    elif isinstance(found, list):
        for entry in found:
            yield from each(entry, rest, str(dig(entry, "name") or dig(entry, "groupName", "")).lower())


def digest(value: object) -> str:
    """For noticing that something changed. Not for security."""
    return shared(f"{zlib.crc32(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)):08x}")


def merge_patch(old: Json, new: Json) -> Json:
    """The JSON merge patch that turns one into the other."""
    patch: Json = {key: None for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if inner := merge_patch(old[key], value):
                patch[key] = inner
        elif value != old.get(key):
            patch[key] = value
    return patch


def conditions_of(raw: Json) -> dict[str, Json]:
    return {condition["type"]: condition for condition in dig(raw, "status.conditions", ())}


def true_conditions(raw: Json) -> dict[str, Json]:
    return {one["type"]: one for one in dig(raw, "status.conditions", ()) if one["status"] == "True"}


def with_condition(conditions: list[Json], condition: Json, now: float) -> list[Json]:
    """The list with this condition set. Its transition time moves only when its status does."""
    old = next((old for old in conditions if old["type"] == condition["type"]), {})
    unchanged = old.get("status") == condition["status"]
    new = condition | {"lastTransitionTime": old["lastTransitionTime"] if unchanged else timestamp(now)}
    return [new if other is old else other for other in conditions] if old else [*conditions, new]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@lru_cache(maxsize=1024)
def seconds_of(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0.0


def one_line(text: object, limit: int = 500) -> str:
    """Someone else's words, made safe for a message, a log line or a terminal."""
    line = str(text)[: limit * 2]
    if not line.isprintable():
        line = "".join(c if c.isprintable() else " " for c in line)
    line = " ".join(line.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."
