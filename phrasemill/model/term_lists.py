"""Users' lists of terms, read from lines, from a table's column or from JSON records."""

import bz2
import gzip
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.text.decoding import whole_lines
from phrasemill.text.delimited import Row, split_table
from phrasemill.text.normalization import normalize

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HEADING = re.compile(
    r"(\w+ )?(id|code|key|index|term|name|label|title|text|word|phrase|query|keyword|topic|category"
    r"|description|note|count|candidate|concept|synonym)s?"
)
_KEY = re.compile(r"[A-Za-z]{0,6}[-:_]?\d[\d.]*")

ColumnChoice = Callable[[Sequence[str]], str | None]
"""Given a table's headings, the one of the terms, if that is clear."""


def input_lines(path: Path) -> Iterator[str]:
    """The lines of a file, which may be compressed, or of standard input for `-`."""
    if path == Path("-"):
        yield from whole_lines(sys.stdin.buffer, "standard input")
        return
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            yield from whole_lines(stream, path)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise PhrasemillError(path, f"it cannot be read ({error})", "copy the file again") from None


@dataclass(frozen=True)
class TermTable:
    """The rows that have a term, each with a cell for every heading. A list is a table of one column."""

    headings: list[str]
    rows: list[list[str]]
    place: int  # of the terms
    source: str  # where the terms came from, in words
    advice: str = ""
    blank: int = 0  # rows that had other cells but no term

    @property
    def terms(self) -> list[str]:
        return [row[self.place] for row in self.rows]

    def place_of(self, path: Path, column: str, option: str) -> int:
        """Where the column with this heading, or this number from 1, is."""
        if column.isdecimal() and column not in self.headings and 1 <= int(column) <= len(self.headings):
            return int(column) - 1
        return _place_among(path, self.headings, column, option)

    def other_places(self, *used: int | None) -> dict[str, int]:
        """The remaining columns by heading. One with a blank or repeated heading is named by its number."""
        return {
            heading if heading and self.headings.index(heading) == place else _unnamed(place): place
            for place, heading in enumerate(self.headings)
            if place not in (self.place, *used)
        }

    def account(self, path: Path) -> str:
        """What was read from where, for the user to check."""
        read = f"{len(self.rows):,} terms from {self.source}, starting with {self.rows[0][self.place][:60]!r}"
        skipped = f"; {self.blank:,} rows without a term were skipped" if self.blank else ""
        return f"{path}: {read}{self.advice}{skipped}"


def read_term_table(
    path: Path, lines: list[str], column: str | None, option: str, choose: ColumnChoice = lambda _: None
) -> TermTable:
    """`option` is what errors call the choice of `column`. Without one, `choose` may make it."""
    suffix = (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
    if suffix in _JSON_SUFFIXES:
        table = _read_records(path, lines, column, option, choose)
    elif column is None:
        table = _read_unchosen(path, lines, option, choose, suffix in TABLE_SUFFIXES)
    else:
        table = _read_column(path, lines, column, option)
    rows = [row for row in table.rows if normalize(row[table.place])]
    if not rows:
        raise PhrasemillError(path, "there are no terms here", "give one term a line")
    if table.headings[table.place] == _unnamed(table.place) and _is_heading(rows[0][table.place]):
        table = replace(table, advice=f"; if that is a heading, give it to {option}")
    return replace(table, rows=rows, blank=(len(table.rows) - len(rows)) * (len(table.headings) > 1))


def _unnamed(place: int) -> str:
    return f"column_{place + 1}"


def _one_column(terms: list[str], heading: str = _unnamed(0), source: str = "whole lines") -> TermTable:
    return TermTable([heading], [[term.strip()] for term in terms], 0, source)


def _read_records(
    path: Path, lines: list[str], column: str | None, option: str, choose: ColumnChoice
) -> TermTable:
    is_array = next(filter(str.strip, lines), "").lstrip().startswith("[")
    records = []
    for number, text in enumerate(["\n".join(lines)] if is_array else lines):
        try:
            records += json.loads(text if is_array else f"[{text}]", parse_float=str)
        except json.JSONDecodeError as error:
            remedy = "give one record a line, or one array of records"
            raise PhrasemillError(
                f"{path}:{number + error.lineno}", f"not JSON ({error.msg})", remedy
            ) from None
    if all(isinstance(record, str) for record in records):
        return _one_column(records, source="its strings")
    if not all(isinstance(record, dict) for record in records):
        raise PhrasemillError(path, "not every record is an object", 'write each as {"id": 1, "name": "tea"}')
    headings = [*{key: None for record in records for key in record}]
    column = column or (headings[0] if len(headings) == 1 else choose(headings))
    if column is None:
        cause = f"these records have several fields ({' | '.join(headings)})"
        raise PhrasemillError(path, cause, f"choose one with {option}")
    rows = [[_json_cell(record.get(heading)) for heading in headings] for record in records]
    place = _place_among(path, headings, column, option)
    if any(isinstance(record.get(headings[place]), dict | list) for record in records):
        cause = f"the field {headings[place]!r} holds a list or an object, and not one term"
        raise PhrasemillError(path, cause, 'give a record for each term; in pandas, use orient="records"')
    return TermTable(headings, rows, place, f"the field {headings[place]!r}")


def _json_cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _read_unchosen(
    path: Path, lines: list[str], option: str, choose: ColumnChoice, is_named_table: bool
) -> TermTable:
    table = split_table(lines)
    rows = [*table.titles, *table.rows]
    if wide := _shows_columns(rows, lines, table.separator, is_named_table):
        header = next(split_table(lines, is_header=lambda cells: len(cells) > 1 and bool(choose(cells))).rows)
        # In a table without headings, a row such as `2,brand name` must not be taken for them.
        is_data = _KEY.fullmatch(header.cells[0]) or (
            wide.line < header.line and len(wide.cells) >= len(header.cells)
        )
        if not is_data and (column := choose(header.cells)):
            return _read_column(path, lines, column, option)
        cause = f"this table has several columns ({' | '.join(wide.cells)})"
        other = "name a plain list .txt" if is_named_table else "put each whole term in quotes and choose 1"
        raise PhrasemillError(path, cause, f"choose one with {option}, or {other}")
    return _one_column([_whole_row(row, lines) for row in rows] if is_named_table else lines)


def _shows_columns(rows: list[Row], lines: list[str], separator: str, is_named_table: bool) -> Row | None:
    """The first row of several cells, unless such rows are terms like `war, civil`."""
    wide = [row for row in rows if sum(map(bool, row.cells)) > 1]
    if not wide:
        return None
    is_usual = 2 * len(wide) > len(rows)
    is_headed = all(_is_heading(cell) for cell in wide[0].cells if cell)
    if is_named_table:
        is_padded = any(lines[row.line - 1].rstrip(" ").endswith(separator) for row in rows)
        is_table = is_usual or is_padded or separator == "\t"
    else:
        keyed = sum(bool(_KEY.fullmatch(row.cells[0]) and not row.cells[1][:1].isdigit()) for row in wide)
        is_table = is_usual and (separator == "\t" or 2 * keyed > len(rows))
    return wide[0] if is_table or (is_headed and wide[0] is rows[0]) else None


def _whole_row(row: Row, lines: list[str]) -> str:
    """In a table of one column, an unquoted separator is part of the term."""
    filled = [cell for cell in row.cells if cell]
    return filled[0] if len(filled) == 1 else lines[row.line - 1]


def _read_column(path: Path, lines: list[str], column: str, option: str) -> TermTable:
    if column.isdecimal():
        table = split_table(lines)
        # With no heading to show where the table starts, a lone cell above it may well be a term.
        rows = [*table.titles, *table.rows]
        if 1 <= int(column) <= max((len(row.cells) for row in rows), default=0):
            return _read_numbered(path, rows, int(column) - 1, table.separator, option)
    wanted = _heading(column)
    table = split_table(lines, is_header=lambda cells: wanted in map(_heading, cells))
    header, *rows = [*table.rows] or [Row(1, [])]
    headings, place = header.cells, _place_among(path, header.cells, column, option)
    source = f"the column {headings[place]!r}"
    if len(headings) == 1 and not _shows_columns(rows, lines, table.separator, False):
        return _one_column([_whole_row(row, lines) for row in rows], headings[0], source)
    _check_width(path, rows, len(headings), table.separator)
    # Joined files repeat their headings.
    cells = [_cells(path, row, len(headings)) for row in rows if row.cells != headings]
    return TermTable(headings, cells, place, source)


def _place_among(path: Path, headings: list[str], column: str, option: str) -> int:
    places = [place for place, heading in enumerate(headings) if _heading(heading) == _heading(column)]
    if len(places) != 1:
        found = "more than one" if places else "no"
        cause = f"there is {found} column {column!r} among the headings ({' | '.join(headings)})"
        raise PhrasemillError(path, cause, f"correct {option} or the headings")
    return places[0]


def _read_numbered(path: Path, rows: list[Row], place: int, separator: str, option: str) -> TermTable:
    widths = [len(row.cells) for row in rows]
    if separator == ",":  # An unquoted comma shifts the cells after it.
        _check_width(path, rows, max(widths[0], mode(widths), place + 1), separator)
    headings = [*map(_unnamed, range(max(widths)))]
    table = TermTable(
        headings, [_cells(path, row, len(headings)) for row in rows], place, f"column {place + 1}"
    )
    if len(rows[-1].cells) > 1 and len(rows) > 1 and all(map(str.isdecimal, table.terms[1:])):
        cause = f"column {place + 1} holds only numbers, as in the row {' | '.join(rows[-1].cells)}"
        raise PhrasemillError(path, cause, f"{option} counts from 1; to match numbers, choose by heading")
    return table


def _check_width(path: Path, rows: list[Row], width: int, separator: str) -> None:
    if overlong := next((row for row in rows if len(row.cells) > width), None):
        remedy = f"quote cells that hold {separator!r}, and give each column a heading"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has more cells than the first", remedy)


def _heading(cell: str) -> str:
    return normalize(cell.replace("_", " ")).casefold()


def _is_heading(cell: str) -> bool:
    return bool(_HEADING.fullmatch(_heading(cell)))


def _cells(path: Path, row: Row, width: int) -> list[str]:
    if row.fault:
        remedy = "put the whole cell in quotes, and double any quotes inside it"
        raise PhrasemillError(f"{path}:{row.line}", row.fault, remedy)
    return row.cells + [""] * (width - len(row.cells))
