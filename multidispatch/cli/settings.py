"""Gathers the settings. A flag beats a MULTIDISPATCH_* variable, which beats the file."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from multidispatch.api.objects import one_line
from multidispatch.api.policy import PolicySpec
from multidispatch.api.settings import Settings
from multidispatch.cli.errors import UsageError
from multidispatch.kube.documents import MAX_DOCUMENT_BYTES, DocumentError, parse_document

PREFIX = "MULTIDISPATCH_"
_PATHS = ("kubeconfig", "kubeconfigDir", "webhookCertDir")
# Kubernetes sets such variables for every Service whose name starts with "multidispatch".
_SERVICE_LINK = re.compile(r"_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_\w+)?)$")


def load_settings(file: Path | None, flags: Mapping[str, object], environment: Mapping[str, str]) -> Settings:
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    if file := file or (Path(named) if (named := environment.get(f"{PREFIX}CONFIG", "").strip()) else None):
        values = _read_file(file)
        origins = {key: f"{file}: {key}" for key in values}
    for variable, text in environment.items():
        if variable.startswith(PREFIX) and text.strip() and (key := _key_of(variable)):
            values[key], origins[key] = _read_variable(variable, text), variable
    for name, value in flags.items():
        if value is not None:
            values[to_camel(name)], origins[to_camel(name)] = value, f"--{name.replace('_', '-')}"
    try:
        return Settings.model_validate(values, by_name=False)
    except ValidationError as invalid:
        raise UsageError("\n".join(_describe(error, origins) for error in invalid.errors())) from None


def _read_file(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            document = parse_document(stream.read(MAX_DOCUMENT_BYTES + 1)) or {}
    except (OSError, DocumentError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"cannot read the settings in {file}: {cause}") from None
    if not isinstance(document, dict):
        raise UsageError(f"{file} must hold settings as `key: value` lines")
    values = {str(key).strip(): value for key, value in document.items() if value is not None}
    for key in _PATHS:
        # A blank path is no path. A relative one means the same wherever the controller is started from.
        if isinstance(values.get(key), str) and (path := values.pop(key).strip()):
            values[key] = path if path.startswith("~") else file.parent / path
    return values


def _key_of(variable: str) -> str | None:
    name = variable.removeprefix(PREFIX).lower()
    if name in Settings.model_fields:
        return to_camel(name)
    if name == "config" or _SERVICE_LINK.search(variable):
        return None
    known = [PREFIX + field.upper() for field in (*Settings.model_fields, "config")]
    raise UsageError(f"{one_line(variable)}: {_unknown(variable, known)}")


def _read_variable(variable: str, text: str) -> object:
    field = Settings.model_fields[variable.removeprefix(PREFIX).lower()]
    if get_origin(field.annotation) is not tuple and field.annotation is not PolicySpec:
        return text.strip()
    try:
        return parse_document(text.encode())
    except DocumentError as error:
        raise UsageError(f"{variable}: {error}") from None


def _describe(error: ErrorDetails, origins: Mapping[str, str]) -> str:
    location = error["loc"]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = _unknown(str(location[-1]), map(to_camel, _model_at(location[:-1]).model_fields))
    if not location:
        return message
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location[1:])
    return one_line(f"{origins.get(str(location[0]), location[0])}{path}: {message}")


def _model_at(location: tuple[int | str, ...]) -> type[BaseModel]:
    model: type[BaseModel] = Settings
    for part in location:
        for name, field in model.model_fields.items():
            if to_camel(name) == part:
                model = next(iter(get_args(field.annotation)), field.annotation)  # type: ignore[assignment]
    return model


def _unknown(key: str, known: Iterable[str]) -> str:
    by_letters = {re.sub(r"[-_]", "", name.lower()).removeprefix("multidispatch"): name for name in known}
    letters = re.sub(r"[-_]", "", key.lower()).removeprefix("multidispatch")
    if nearest := difflib.get_close_matches(letters, by_letters, n=1):
        return f"no such setting; did you mean {by_letters[nearest[0]]}?"
    return f"no such setting; the valid ones are {', '.join(by_letters.values())}"
