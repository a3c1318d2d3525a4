"""Label selectors, as objects and as kubectl's text."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from multidispatch.api.model import Rule, StrictModel

_WORD = r"[A-Za-z0-9](?:[-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?"
_KEY = rf"(?:[a-z0-9][-.a-z0-9]{{0,252}}/)?{_WORD}"
_TERM = re.compile(
    rf"!\s*(?P<absent>{_KEY})"
    rf"|(?P<key>{_KEY})(?:\s*(?P<sign>==?|!=)\s*(?P<value>{_WORD})?"
    rf"|\s+(?P<word>in|notin)\s*\(\s*(?P<values>{_WORD}(?:\s*,\s*{_WORD})*)\s*\))?"
)
Text = Annotated[str, Field(max_length=317)]


class Requirement(StrictModel):
    rules: ClassVar = [
        Rule(
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            "In and NotIn need values, and Exists and DoesNotExist take none",
        )
    ]

    key: Text = Field(description="The label's key.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(description="How to test the label.")
    values: tuple[Text, ...] = Field((), max_length=100, description="The values for In and NotIn.")

    @model_validator(mode="after")
    def _values_suit_the_operator(self) -> Self:
        if (self.operator in ("In", "NotIn")) != bool(self.values):
            raise ValueError(self.rules[0].message)
        return self


def satisfies(labels: Mapping[str, str], key: str, operator: str, values: tuple[str, ...]) -> bool:
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    return (labels.get(key) in values) == (operator == "In")


class LabelSelector(StrictModel):
    match_labels: dict[str, Text] = Field(default_factory=dict, description="Labels that must all be there.")
    match_expressions: tuple[Requirement, ...] = Field(
        (), max_length=20, description="Tests that must all pass."
    )

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(
            satisfies(labels, one.key, one.operator, one.values) for one in self.match_expressions
        )

    @classmethod
    def parse(cls, text: str) -> "LabelSelector":
        requirements = []
        for term in map(str.strip, re.split(r",(?![^(]*\))", text)):
            if not (found := _TERM.fullmatch(term)):
                raise ValueError(
                    f"{term[:80]!r} is not a selector term like gpu=h100, !spot or zone in (a,b)"
                )
            values = re.split(r"\s*,\s*", found["values"]) if found["word"] else [found["value"] or ""]
            operator = {None: "Exists", "!=": "NotIn", "notin": "NotIn"}.get(
                found["sign"] or found["word"], "In"
            )
            requirements.append(
                {"key": found["absent"], "operator": "DoesNotExist"}
                if found["absent"]
                else {
                    "key": found["key"],
                    "operator": operator,
                    "values": () if operator == "Exists" else values,
                }
            )
        if len(requirements) > 20:
            raise ValueError("a selector may have at most 20 terms")
        return cls.model_validate({"matchExpressions": requirements})


class Match(StrictModel):
    """Matches what is named, and what the selector selects. With neither, it matches everything."""

    names: tuple[Text, ...] = Field((), max_length=1000, description="Matches these names.")
    selector: LabelSelector | None = Field(None, description="Matches these labels.")

    def matches(self, name: str, labels: Mapping[str, str]) -> bool:
        if self.selector is None:
            return name in self.names or not self.names
        return name in self.names or self.selector.matches(labels)
