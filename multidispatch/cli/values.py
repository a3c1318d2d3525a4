"""Checks the values of options."""

import re

from multidispatch.api.duration import parse_duration
from multidispatch.api.names import DNS_LABEL
from multidispatch.api.quantity import parse_quantity
from multidispatch.cli.errors import UsageError


def seconds(text: str, option: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None


def name(text: str, option: str) -> str:
    if not re.fullmatch(DNS_LABEL, text):
        raise UsageError(
            f"{option}: {text[:80]!r} is not a name; use up to 63 lower-case letters, digits and '-'"
        )
    return text


def quota(text: str) -> dict[str, str]:
    amounts = {}
    for part in text.split(","):
        resource, _, amount = (word.strip() for word in part.partition("="))
        try:
            valid = re.fullmatch(r"[-\w./]+", resource, re.ASCII) and parse_quantity(amount) >= 0
        except ValueError:
            valid = False
        if not valid:
            raise UsageError(f"--quota: {part[:80]!r} is not an amount; write it like cpu=64,memory=256Gi")
        amounts[resource] = amount
    return amounts
