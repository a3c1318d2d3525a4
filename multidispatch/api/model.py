"""Base classes for our pydantic models."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Read from a cluster: camelCase, and fields we do not know are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)


class StrictModel(Model):
    """Written by a person: a field we do not know is a mistake."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)
