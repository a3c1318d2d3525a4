"""Prints a list of rows, and after that only what has changed, as `kubectl get --watch` does."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import typer

from multidispatch.cli.options import Format
from multidispatch.cli.output import Table, dump, is_data
from multidispatch.cli.user.views import Cells
from multidispatch.overview.row import Row

Shown = TypeVar("Shown", bound=Row)


class Listing(Generic[Shown]):
    def __init__(self, output: Format, cells: Callable[[Shown], Cells], *, if_empty: str) -> None:
        self._output = output
        self._cells = cells
        self._if_empty = if_empty
        self._table: Table | None = None
        self._shown: Mapping[str, Shown] | None = None

    def show(self, rows: Mapping[str, Shown]) -> None:
        """`rows` is the whole list as it now stands, by any lasting key."""
        before, self._shown = self._shown, rows
        changed = [row for key, row in rows.items() if before is None or self._differs(before.get(key), row)]
        gone = [row for key, row in (before or {}).items() if key not in rows]
        if is_data(self._output):
            if before is None or changed or gone:
                deleted = {"deleted": [row.as_json() for row in gone]} if gone else {}
                typer.echo(dump({"items": [row.as_json() for row in changed], **deleted}, self._output))
        elif lines := [*map(self._cells, changed), *(_deleted(self._cells(row)) for row in gone)]:
            self._table = self._table or Table(*lines[0])
            typer.echo(self._table.render([list(line.values()) for line in lines]))
        elif before is None:
            typer.echo(self._if_empty, err=True)

    def _differs(self, old: Shown | None, new: Shown) -> bool:
        """A change that this format does not show would only repeat a line."""
        if old is None or old is new or is_data(self._output):
            return old != new
        return self._cells(old) | {"AGE": ""} != self._cells(new) | {"AGE": ""}


def _deleted(cells: Cells) -> Cells:
    return {header: "Deleted" if header in ("STATE", "HEALTH") else cell for header, cell in cells.items()}
