"""Loading what other packages add through entry points."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any


class ExtensionError(ValueError):
    """Something that an admin added cannot be used."""


def load_entry_points(group: str, is_valid: Callable[[object], bool], expected: str) -> tuple[Any, ...]:
    loaded = []
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        try:
            loaded.append(entry.load())
        except Exception as error:
            raise ExtensionError(
                f"cannot load the plug-in {entry.value}: {error!r}; repair or uninstall it"
            ) from error
        if not is_valid(loaded[-1]):
            raise ExtensionError(f"the plug-in {entry.value} in {group} must be {expected}")
    return tuple(loaded)
