"""Data goes to stdout. Progress goes to stderr, behind a few fixed marks."""

import json
from collections.abc import Iterable, Sequence

import typer
import yaml

from multidispatch.api.objects import one_line
from multidispatch.cli.options import Format

LONGEST_LINE = 2000


class Table:
    """Columns as kubectl prints them. It remembers their widths, so that later rows line up."""

    def __init__(self, *headers: str) -> None:
        self._headers = headers
        self._widths: list[int] = []

    def render(self, rows: Iterable[Sequence[object]]) -> str:
        """With the headers the first time only."""
        lines = [[one_line(cell) or "-" for cell in row] for row in rows]
        if not self._widths:
            lines.insert(0, list(self._headers))
            self._widths = [0] * len(self._headers)
        for line in lines:
            self._widths = [max(width, len(cell)) for width, cell in zip(self._widths, line, strict=True)]
        return "\n".join("   ".join(map(str.ljust, line, self._widths)).rstrip() for line in lines)


def is_data(output: Format) -> bool:
    return output in (Format.JSON, Format.YAML)


def dump(data: object, output: Format) -> str:
    """Both escape whatever a terminal could act on."""
    if output is Format.JSON:
        return json.dumps(data, indent=2)
    return yaml.safe_dump(
        json.loads(json.dumps(data)), sort_keys=False, explicit_start=True, width=110
    ).rstrip()


def age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], limit: int = 5) -> str:
    listed = sorted(set(map(one_line, names)))
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def done(text: str) -> None:
    _progress("✔", "green", text)


def waiting(text: str) -> None:
    _progress("◎", "blue", text)


def warn(text: str) -> None:
    _progress("⚠", "yellow", text)


def _progress(mark: str, colour: str, text: str) -> None:
    typer.echo(f"{typer.style(mark, fg=colour)} {one_line(text, LONGEST_LINE)}", err=True)
