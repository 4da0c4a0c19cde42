"""JSON Lines, and JSON files whose records lie in an array, in a wrapper or in pandas' layouts."""

import json
import re
import tempfile
from collections.abc import Iterator
from itertools import chain, count, islice, zip_longest
from typing import IO, Any

from phrasemill.pipeline.readers import json_stream
from phrasemill.pipeline.readers.columns import SAMPLE_RECORDS, Columns, Numbered
from phrasemill.pipeline.readers.fields import Path, as_record
from phrasemill.pipeline.readers.json_wrappers import (
    Collection,
    is_by_column,
    list_on_page,
    members_of,
    record_collections,
)
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.text.lookahead import take_sample

_DECODER = json.JSONDecoder(strict=False)
# Comments, and the fences round a copied example.
_REMARK = re.compile(r"(?://|```).*")
_START = re.compile(
    rf"""(?>(?:\s+|{_REMARK.pattern}\n)*)
    (?: (?:\[\s*)? \{{\s*"[^"]*"\s*: | \[\s*\[?\s* "(?:[^"\\]|\\.)*" \s*[,\]]\s*["\d\[\]] )""",
    re.VERBOSE,
)
_BLOCK_BYTES = 1 << 16


def recognises_lines(head: str) -> bool:
    """A lone line is left to `read_values`, since it may be a whole export."""
    lines = [line for line in map(str.strip, head.split("\n", 40)[:40]) if line and not _REMARK.match(line)]
    if len(lines) > 1 and all(re.match(r'\[[{\[]?".*\]$', line) for line in lines[:2]):
        return True
    objects = sum(re.match(r'\{\s*"[^"]*"\s*:', line) is not None for line in lines)
    return (
        2 * objects >= len(lines) > 1 and not lines[0].startswith("[") and not lines[0].endswith(("[", "{"))
    )


def is_one_line(head: str) -> bool:
    return head.startswith("{") and "\n" not in head.rstrip()


def recognises_values(head: str) -> object:
    return _START.match(head)


def objects_by_line(source: Input) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in source.lines():
        if not (line := line.strip(" \t\x1a")):
            continue
        if _REMARK.match(line):
            source.dropper(number)("comment", line)
            continue
        try:
            yield number, as_record(_DECODER.decode(line.removesuffix(",")))
        except (ValueError, RecursionError) as error:
            source.broken(number, f"not JSON ({getattr(error, 'msg', 'too deep or too long')})", line)


def _documents(source: Input, records: Iterator[Numbered], within: str = "") -> Iterator[Document]:
    first = list(islice(records, 1))
    records = chain(first, records)
    if first and not within and (within := list_on_page(first[0][1]) or ""):
        records = _on_pages(records, within, source)
    if sample := take_sample(records, SAMPLE_RECORDS, lambda record: len(str(record))):
        yield from Columns([record for _, record in sample], source, within=within).documents(
            chain(sample, records)
        )


def _on_pages(pages: Iterator[Numbered], key: str, source: Input) -> Iterator[Numbered]:
    for position, page in pages:
        if isinstance(items := page.get(key), list):
            yield from (
                (f"{position}.{number}", as_record(item)) for number, item in enumerate(items, start=1)
            )
        else:
            source.broken(position, f"no list {key!r}", ", ".join(page))


def read_lines(source: Input) -> Iterator[Document]:
    return _documents(source, objects_by_line(source))


def read_values(source: Input) -> Iterator[Document]:
    blocks = json_stream.strict_blocks(source)
    if not (first := next((block for block in blocks if block.strip()), b"").lstrip()):
        return
    if not first.startswith(b"{"):
        items = json_stream.members(chain([first], blocks), ("item",) * first.startswith(b"["), source)
        yield from _documents(source, ((number, as_record(item)) for number, item in items))
        return
    # An object's records may lie anywhere in it, so it is gone through more than once.
    with tempfile.TemporaryFile() as copy:
        copy.writelines(chain([first], blocks))
        outline, *others = json_stream.outlines(_from_start(copy), source)
        if not others and is_by_column(outline):
            yield from _by_column(outline, copy, source)
        elif not others and (found := record_collections(outline, source)):
            yield from _unwrapped(found, outline, copy, source)
        else:
            items = json_stream.members(_from_start(copy), (), source)
            yield from _documents(source, ((number, as_record(item)) for number, item in items))


def _from_start(file: IO[bytes]) -> Iterator[bytes]:
    """Several of these can take turns."""
    for offset in count(0, _BLOCK_BYTES):
        file.seek(offset)
        if not (block := file.read(_BLOCK_BYTES)):
            return
        yield block


def _members(file: IO[bytes], path: Path, like: Collection, source: Input) -> Iterator[tuple[int | str, Any]]:
    keyed = isinstance(like, dict)
    return json_stream.members(_from_start(file), path if keyed else (*path, "item"), source, keyed)


def _unwrapped(
    found: dict[Path, Collection], outline: dict[str, Any], file: IO[bytes], source: Input
) -> Iterator[Document]:
    # pandas' `split` layout, and many APIs, give the names of the columns once.
    names = outline["columns"] if isinstance(outline.get("columns"), list) else None
    for path, collection in found.items():
        where = ".".join(path)
        records = (
            (
                f"{where}.{position}" if len(found) > 1 else position,
                dict(zip(map(str, names), value, strict=False))
                if names and isinstance(value, list)
                else as_record(value, path[-1] if path else "text"),
            )
            for position, value in _members(file, path, collection, source)
        )
        yield from _documents(source, records, where)


def _by_column(outline: dict[str, Any], file: IO[bytes], source: Input) -> Iterator[Document]:
    rows = zip(*map(members_of, outline.values()), strict=True)
    columns = Columns([dict(zip(outline, row, strict=True)) for row in rows], source)
    cells = zip_longest(*(_members(file, (name,), outline[name], source) for name in columns.needed))
    return columns.documents(
        (number, {name: cell[1] for name, cell in zip(columns.needed, row, strict=True) if cell})
        for number, row in enumerate(cells, start=1)
    )
