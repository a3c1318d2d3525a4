"""Base classes for our pydantic models."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

from multidispatch.api.duration import parse_duration

READ_DURATION = BeforeValidator(lambda value: parse_duration(str(value)))
Duration = Annotated[float, READ_DURATION]
"""Seconds, written as in Kubernetes."""


class Rule(NamedTuple):
    """A CEL rule. A model lists its own under `rules`, and they go into its CRD."""

    expression: str
    message: str


class Model(BaseModel):
    """Read from a cluster: camelCase, and fields we do not know are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)


class StrictModel(Model):
    """Written by a person: a field we do not know is a mistake."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)
