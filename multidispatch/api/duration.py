"""Durations as Kubernetes writes them: 90s, 1h30m, 250ms."""

import re

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = r"([0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})(ns|us|µs|ms|s|m|h)"


def parse_duration(text: str) -> float:
    text = text.strip()
    if text == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_PART}){{1,7}}", text):
        raise ValueError(f"{text[:40]!r} is not a duration; write it with units, like 90s, 15m or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    parts = ((hours, "h"), (minutes, "m"), (round(rest, 3), "s"))
    return "".join(f"{amount:g}{unit}" for amount, unit in parts if amount) or "0s"
