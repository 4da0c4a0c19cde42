"""The values in a nested record, by path. A path passes through lists, and `*` stands for any key."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

Path = tuple[str, ...]
ANY_KEY = "*"

_DEEPEST = 12
_MANY_KEYS = 40
_LONGEST_LITERAL = 200_000
_LITERAL = re.compile(r"""\[\s*\[?\s*['"].*\]|\[?\{\s*['"].*\}\]?|\[\]""", re.S)
_ID = re.compile(r"(?!sent|text|quest)[\w:-]*\d[\w-]*|\S*/\S*|\S+\.(?:txt|pdf|html?|md|docx?)", re.I)


def as_record(value: object, name: str = "text") -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    # A row of a table, unless it is a list of tokens, paragraphs or turns.
    if isinstance(value, list) and not all(isinstance(item, str | dict | list) for item in value):
        return {str(number): item for number, item in enumerate(value, start=1)}
    return {name: value}


def is_keyed_by_id(value: dict[Any, Any]) -> bool:
    """Whether the keys name records, as in `{"17": …, "18": …}`, rather than fields."""
    items = [item for item in value.values() if item is not None]
    if not items or any(type(item) is not type(items[0]) for item in items):
        return False
    if all(str(key).isdecimal() for key in value):
        return True
    if len(items) >= _MANY_KEYS:
        return not isinstance(items[0], str) or all(" " in item for item in items)
    if isinstance(items[0], dict) and len(items[0]) + len(items) > 3:
        return len(items) > 1 and all(item.keys() == items[0].keys() for item in items)
    return len(items) > 1 and all(_ID.fullmatch(str(key)) for key in value)


def unpacked(value: object) -> object:
    """A list or object that was saved as a string, as pandas does in CSV files."""
    if not isinstance(value, str) or len(value) > _LONGEST_LITERAL or not _LITERAL.fullmatch(value):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints no commas.
            return ast.literal_eval(
                value if ", " in value else re.sub(r"""(?<=['"])\s+(?=['"])""", ",", value)
            )
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def leaves(value: object, path: Path = (), depth: int = 0) -> Iterator[tuple[Path, object]]:
    """Every value with its path. A list of strings is one value."""
    value = unpacked(value)
    if depth > _DEEPEST:
        return
    if isinstance(value, dict) and value:
        is_keyed = bool(path) and is_keyed_by_id(value)
        for key, item in value.items():
            yield from leaves(item, (*path, ANY_KEY if is_keyed else str(key)), depth + 1)
    elif isinstance(value, list) and value and not all(isinstance(item, str) for item in value):
        for item in value:
            yield from leaves(item, path, depth + 1)
    else:
        yield path, value


def values_at(value: object, path: Path, depth: int = 0) -> list[object]:
    """What `leaves` gives for `path`. Empty if the record has no such key."""
    held = unpacked(value)
    if depth > _DEEPEST:
        return []
    if isinstance(held, list) and (path or not all(isinstance(item, str) for item in held)):
        values = [found for item in held for found in values_at(item, path, depth + 1)]
        # Strings among such parts are the pieces of one text, cut wherever its style changes.
        is_cut = not path and {*map(type, held)} == {str, dict}
        return ["".join(strings_in(values))] if is_cut else values if held else [None]
    if not path:
        # Chat messages mix strings with parts such as {"type": "text", "text": …}.
        return [held.get("text", value if depth < 2 else None) if isinstance(held, dict) else held]
    if not isinstance(held, dict):
        return [None] if held is None else []
    items = held.values() if path[0] == ANY_KEY else [held[path[0]]] if path[0] in held else []
    return [found for item in items for found in values_at(item, path[1:], depth + 1)]


def strings_in(values: list[object]) -> list[str]:
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, str)]
