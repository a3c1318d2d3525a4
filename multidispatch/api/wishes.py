"""A job's annotations that steer it. They only ever narrow what the admin allows."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from multidispatch.api import names
from multidispatch.api.objects import one_line
from multidispatch.api.selectors import LabelSelector, Match

MAX_LENGTH = 4096
_VERBS = ("require", "prefer", "exclude")
_BY_NAME = {verb: f"{names.GROUP}/{verb}-clusters" for verb in _VERBS}
_BY_LABEL = {verb: f"{names.GROUP}/{verb}-cluster-selector" for verb in _VERBS}
KNOWN = (*_BY_NAME.values(), *_BY_LABEL.values(), names.ON_WORKER_LOST)

Annotations = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Wishes:
    require: Match | None = None
    prefer: Match | None = None
    exclude: Match | None = None
    problem: str | None = None


def our_annotations(annotations: Mapping[str, str]) -> Annotations:
    ours = (item for item in annotations.items() if item[0].startswith(f"{names.GROUP}/"))
    return tuple(item for item in ours if item[0] != names.SOURCE)


@lru_cache(maxsize=1024)
def read_wishes(annotations: Annotations) -> Wishes:
    try:
        for key, value in annotations:
            _check(key, value)
        require, prefer, exclude = (_match(dict(annotations), verb) for verb in _VERBS)
        return Wishes(require, prefer, exclude)
    except ValueError as error:
        return Wishes(problem=one_line(f"Annotation {error}."))


def _check(key: str, value: str) -> None:
    # A misspelt exclusion, if ignored, would send the job where it must not go.
    if key not in (*KNOWN, names.HELD):
        nearest = difflib.get_close_matches(key, KNOWN, n=1, cutoff=0)[0]
        raise ValueError(f"{key} is unknown; the nearest is {nearest}")
    if not value.strip() or len(value) > MAX_LENGTH:
        raise ValueError(f"{key} must have from 1 to {MAX_LENGTH} characters; remove it if it is not needed")
    if key == names.ON_WORKER_LOST and value.strip().lower() not in ("retry", "wait"):
        raise ValueError(f"{key} must be Retry or Wait")


def _match(annotations: dict[str, str], verb: str) -> Match | None:
    listed, text = annotations.get(_BY_NAME[verb]), annotations.get(_BY_LABEL[verb])
    clusters = tuple(filter(None, re.split(r"[,\s]+", listed or "")))
    valid = all(re.fullmatch(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?", name) for name in clusters)
    if listed and not (valid and 0 < len(clusters) <= 1000):
        raise ValueError(
            f"{_BY_NAME[verb]} must be cluster names with commas between; for labels use {_BY_LABEL[verb]}"
        )
    try:
        selector = LabelSelector.parse(text) if text else None
    except ValueError as error:
        raise ValueError(f"{_BY_LABEL[verb]}: {error}") from None
    return Match(names=clusters, selector=selector) if clusters or selector else None
