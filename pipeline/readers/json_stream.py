"""JSON of any size, through ijson."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import ijson

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.fields import Path
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, MAX_NESTING, TOO_LARGE, Input
from phrasemill.pipeline.readers.unpacking import stream_of
from phrasemill.text.private import excerpt

_BLOCK_CHARACTERS = 1 << 18
OUTLINE_MEMBERS = 100
_LONGEST_OUTLINED = 1000
_VALUE_CHARACTERS = 8  # what a value counts for beside its text, since it takes memory too
_STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_WHOLE_TOKENS = re.compile(rf'(?>(?:[^"]*+{_STRING})*)(?:[^"]*[\]}}\d]|[^"]*,(?=\s*[^\s\]}}]))?', re.S)
# What Python writes, or people type, although JSON forbids it.
_LAX = re.compile(rf"({_STRING})|(NaN|-?Infinity)|,(?=\s*[\]}}])|(?://|```)[^\n]*|\x1a", re.S)
_IN_STRING = re.compile(r"[\0-\x1f]|\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")

Event = tuple[str, str, Any]


def _strict(token: re.Match[str]) -> str:
    if not token[1]:
        return "null" if token[2] else ""
    return (
        _IN_STRING.sub(_escaped, token[1])
        if not token[1].isprintable() or "\\ud" in token[1].lower()
        else token[1]
    )


def _escaped(found: re.Match[str]) -> str:
    """Half of a surrogate pair goes, as where a tweet was cut inside an emoji."""
    return "" if found[1] else found[0] if len(found[0]) > 1 else f"\\u{ord(found[0]):04x}"


def strict_blocks(source: Input) -> Iterator[bytes]:
    """The file as the UTF-8 and strict JSON that ijson takes."""
    rest = ""
    for block in source.text.blocks(_BLOCK_CHARACTERS, _BLOCK_CHARACTERS):
        text = rest + block
        end = _WHOLE_TOKENS.match(text).end()  # type: ignore[union-attr]
        if len(rest := text[end:]) > MAX_DOCUMENT_CHARACTERS:
            raise _refusal(source, f"a value has {TOO_LARGE}")
        yield _LAX.sub(_strict, text[:end]).encode(errors="replace")
    yield _LAX.sub(_strict, rest).encode(errors="replace")


def _refusal(source: Input, cause: str) -> PhrasemillError:
    return PhrasemillError(source.place, cause, "mend it, or save a JSON object a line")


def _events(blocks: Iterable[bytes], source: Input) -> Iterator[Event]:
    depth = 0
    try:
        # A small buffer, since ijson names the place of every bracket in it before the depth is checked.
        for event in ijson.parse(stream_of(blocks), multiple_values=True, buf_size=4096):
            if event[1] in ("start_map", "start_array"):
                if (depth := depth + 1) > MAX_NESTING:
                    raise _refusal(source, f"it is nested more than {MAX_NESTING} deep")
            elif event[1] in ("end_map", "end_array"):
                depth -= 1
            yield event
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        detail = error.args[0] if error.args else ""
        detail = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
        detail = excerpt(" ".join(detail.replace("(right here) ------^", "").split()), 160)
        raise _refusal(source, f"the file is cut short or not JSON ({detail})") from error


def members(
    blocks: Iterable[bytes], path: Path, source: Input, keyed: bool = False
) -> Iterator[tuple[int | str, Any]]:
    """The numbered values at `path`, in which `item` enters a list; or the keys and values there."""
    prefix = ".".join(path)
    inside = f"{prefix}." if prefix else ""

    def bounded() -> Iterator[Event]:
        size = 0
        for event in _events(blocks, source):
            where, kind, value = event
            is_in_record = (kind == "map_key" and not keyed) if where == prefix else where.startswith(inside)
            size = (size + _VALUE_CHARACTERS + (len(value) if kind == "string" else 0)) if is_in_record else 0
            if size > MAX_DOCUMENT_CHARACTERS:
                raise _refusal(source, f"a record has {TOO_LARGE}")
            yield event

    return (
        iter(ijson.kvitems(bounded(), prefix))
        if keyed
        else enumerate(ijson.items(bounded(), prefix), start=1)
    )


def outlines(blocks: Iterable[bytes], source: Input) -> list[Any]:
    """The file's first two values, with only the start of each large list or object."""
    events = _events(blocks, source)
    spent = 0

    def outline(kind: str, value: Any, is_kept: bool) -> Any:
        nonlocal spent
        spent += is_kept * (_VALUE_CHARACTERS + (len(value[:_LONGEST_OUTLINED]) if kind == "string" else 0))
        if kind not in ("start_map", "start_array"):
            return value[:_LONGEST_OUTLINED] if kind == "string" else value
        kept: dict[Any, Any] = {}
        key = None
        for _, inner, item in events:
            if inner in ("end_map", "end_array"):
                break
            if inner == "map_key":
                key = item
                continue
            has_room = is_kept and len(kept) < OUTLINE_MEMBERS and spent < MAX_DOCUMENT_CHARACTERS * 2
            member = outline(inner, item, has_room)
            if has_room:
                kept[len(kept) if key is None else key] = member
        return kept if kind == "start_map" else list(kept.values())

    return [outline(kind, value, True) for _, kind, value in islice(events, 2)]
