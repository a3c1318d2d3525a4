"""Kubernetes quantities, as whole thousandths: 500m, 1.5, 2Gi, 1e3."""

import math
import re
from fractions import Fraction
from functools import lru_cache

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE])?)", re.ASCII
)


@lru_cache(maxsize=4096)
def parse_quantity(quantity: str | int | float) -> int:
    """Rounds up, as Kubernetes does."""
    if not (match := _QUANTITY.fullmatch(str(quantity).strip())):
        raise ValueError(f"{str(quantity)[:40]!r} is not a quantity")
    number, exponent, suffix = match[1], match[2], match[3] or ""
    power = int(exponent) if exponent else _DECIMAL.get(suffix, 0)
    return math.ceil(Fraction(number) * Fraction(10) ** (power + 3) * (1 << _BINARY.get(suffix, 0)))


def format_quantity(thousandths: int) -> str:
    whole, rest = divmod(thousandths, 1000)
    if rest:
        return f"{thousandths}m"
    for suffix, bits in reversed(_BINARY.items()):
        if whole >= 1 << 20 and whole % (1 << bits) == 0:  # Nobody writes 2048 CPUs as 2Ki.
            return f"{whole >> bits}{suffix}"
    return str(whole)
