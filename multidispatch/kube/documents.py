"""Reading a YAML or JSON file as people really save it."""

import codecs
import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import orjson
import yaml

MAX_DOCUMENT_BYTES = 1 << 20
_HINTS = {
    "\xa0": "it has no-break spaces, as text copied from a web page does; retype them",
    r"(?m)^[ \t]*//": "a comment starts with #, not //",
    "\n\t": "YAML is indented with spaces, not tabs",
}


class DocumentError(ValueError):
    """The message gives a line number, and never the text there, which may be a credential."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise DocumentError(f"line {key.start_mark.line + 1} repeats a key; keep one of the two")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# Only booleans and nulls are typed, so that a name like 007 or 2026-01-01, or :8081, stays as written.
_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":bool", ":null", ":merge"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def parse_document(content: bytes) -> object:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise DocumentError("it is over the limit of 1 MiB")
    text = _decode(content)
    with suppress(orjson.JSONDecodeError):
        # As JSON may be indented with tabs, which YAML forbids.
        orjson.loads(text)
        text = text.replace("\t", " ")
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except DocumentError:
        raise
    except (yaml.YAMLError, RecursionError, AttributeError, LookupError, TypeError, ValueError) as error:
        # PyYAML lets built-in errors escape for a value that does not fit its tag, like `!!bool maybe`.
        mark = getattr(error, "problem_mark", None)
        where = f"; look at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        hint = next((f" ({hint})" for pattern, hint in _HINTS.items() if re.search(pattern, text)), "")
        raise DocumentError(f"it is not valid YAML or JSON{where}{hint}") from None
    if len(documents) > 1:
        raise DocumentError("it holds several YAML documents; keep one")
    return documents[0] if documents else None


def _decode(content: bytes) -> str:
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise DocumentError("it is not UTF-8 text; save it as UTF-8") from None
    return "\n".join(line.rstrip(" \t\r") for line in text.split("\n"))
