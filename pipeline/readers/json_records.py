"""JSON Lines, and JSON files that hold an array or a series of objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import columns
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input
from phrasemill.text.lookahead import take_sample

_DECODER = json.JSONDecoder(strict=False)
# Comments, and the fences round a copied example.
_REMARK = re.compile(r"(?://|```).*")
_BETWEEN = re.compile(rf"(?:[\s,]+|{_REMARK.pattern}\n|```\Z)*+")
_BLOCK_CHARACTERS = 1 << 18
_KEY_DEPTH = 3

Record = tuple[int, dict[str, Any]]


def recognises_lines(head: str) -> bool:
    lines = [line for line in map(str.strip, head.split("\n", 40)[:40]) if line and not _REMARK.match(line)]
    objects = sum(re.match(r'\{\s*"[^"]*"\s*:', line) is not None for line in lines)
    return objects > 0 and 2 * objects >= len(lines) and not lines[0].startswith("[")


def recognises_values(head: str) -> object:
    return re.match(rf'{_BETWEEN.pattern}(?:\[\s*)?\{{\s*"[^"]*"\s*:', head)


def objects_by_line(source: Input) -> Iterator[Record]:
    for number, line in source.lines():
        if not (line := line.strip(" \t\x1a")):
            continue
        if _REMARK.match(line):
            source.dropper(number)("comment", line)
            continue
        try:
            value = _DECODER.decode(line.removesuffix(","))
        except (ValueError, RecursionError) as error:
            source.broken(number, f"not JSON ({getattr(error, 'msg', 'too deep or too long')})", line)
        else:
            yield from _record(source, number, value)


def _record(source: Input, number: int, value: object) -> Iterator[Record]:
    if isinstance(value, dict):
        yield number, value
    elif isinstance(value, str):
        yield number, {"text": value}
    else:
        source.broken(number, "not a JSON object", type(value).__name__)


def _objects_in_sequence(source: Input) -> Iterator[Record]:
    """The items of an array, or objects one after another, holding little more than one in memory."""
    text, at, number = source.text.read(_BLOCK_CHARACTERS).lstrip(), 0, 0
    in_array = False
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        if text[at : at + 1] == ("]" if in_array else "["):
            in_array, at = not in_array, at + 1
            continue
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            text, at = text[at:], 0
            too_large = len(text) > MAX_DOCUMENT_CHARACTERS
            if not too_large and (more := source.text.read(max(_BLOCK_CHARACTERS, len(text)))):
                text += more
                continue
            if text.strip("\x1a \n"):
                fault = f"{getattr(error, 'msg', 'too deep')}{f', or {TOO_LARGE}' if too_large else ''}"
                cause = f"record {number + 1:,} is cut short or not JSON ({fault})"
                raise PhrasemillError(source.place, cause, "mend it, or save a JSON object a line") from error
            if in_array:
                raise source.truncated("the array is not closed") from error
            return
        number += 1
        yield from _record(source, number, value)


def _flat(record: dict[str, Any], depth: int = _KEY_DEPTH) -> dict[str, Any]:
    """Nested keys as `outer.inner`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            flat |= {f"{key}.{inner}": item for inner, item in _flat(value, depth - 1).items()}
        else:
            flat[key] = value
    return flat


def _characters(record: Record) -> int:
    values = _flat(record[1]).values()
    return sum(len(columns.as_text(value) or (value if isinstance(value, list) else "")) for value in values)


def _documents(source: Input, records: Iterator[Record]) -> Iterator[Document]:
    first = take_sample(records, columns.SAMPLE_RECORDS, _characters)
    sample = [(number, _flat(record)) for number, record in first]
    if not sample:
        return
    names = list(dict.fromkeys(name for _, record in sample for name in record))
    text_key = columns.text_column(names, [record for _, record in sample], source)
    id_key = columns.id_column(names)
    for number, record in chain(sample, records):
        if text_key not in record:
            record = _flat(record)
        if text_key not in record:
            source.broken(number, f"no key {text_key!r} (see corpus.text_column)", ", ".join(record))
        elif (text := columns.as_text(record[text_key])) is None:
            source.broken(number, f"{text_key!r} is not text", type(record[text_key]).__name__)
        else:
            yield columns.document(source, number, record.get(id_key or ""), text)


def read_lines(source: Input) -> Iterator[Document]:
    return _documents(source, objects_by_line(source))


def read_values(source: Input) -> Iterator[Document]:
    return _documents(source, _objects_in_sequence(source))
