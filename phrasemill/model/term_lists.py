"""Users' lists of terms, read from lines or from a table's column, and their matches as CSV."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.model.search import Neighbour
from phrasemill.text.decoding import read_lines, whole_lines
from phrasemill.text.delimited import Row, split_table
from phrasemill.text.normalization import normalize

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_HEADING = re.compile(
    r"(\w+ )?(id|code|key|index|term|name|label|title|text|word|phrase|query|keyword|topic|category"
    r"|description|note|count|candidate|concept|synonym)s?"
)
_KEY = re.compile(r"[A-Za-z]{0,6}[-:_]?\d[\d.]*")
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")


def input_lines(path: Path) -> Iterator[str]:
    """The lines of a file, or of standard input for `-`."""
    yield from whole_lines(sys.stdin.buffer, "standard input") if path == Path("-") else read_lines(path)


class TermList(NamedTuple):
    terms: list[str]
    account: str
    """What was read from where, for the user to check."""


def read_terms(path: Path, column: str | None, option: str) -> TermList:
    """The terms in order, without blank ones. `option` is what errors call the choice of `column`."""
    lines = list(input_lines(path))
    if column is None:
        cells, source = _read_only_column(path, lines, option), "whole lines"
    else:
        cells, source = _read_column(path, lines, column, option)
    terms = [term.strip() for term in cells if normalize(term)]
    if not terms:
        raise PhrasemillError(path, "there are no terms here", "give one term a line")
    account = f"{path}: {len(terms):,} terms from {source}, starting with {terms[0][:60]!r}"
    if (column or "0").isdecimal() and _HEADING.fullmatch(_heading(terms[0])):
        account += f"; if that is a heading, give it to {option}"
    return TermList(terms, account)


def _read_only_column(path: Path, lines: list[str], option: str) -> list[str]:
    is_named_table = path.suffix.lower() in TABLE_SUFFIXES
    table = split_table(lines)
    rows = [*table.titles, *table.rows]
    if wide := _shows_columns(rows, lines, table.separator, is_named_table):
        cause = f"this table has several columns ({' | '.join(wide.cells)})"
        other = "name a plain list .txt" if is_named_table else "put each whole term in quotes and choose 1"
        raise PhrasemillError(path, cause, f"choose one with {option}, or {other}")
    return [_whole_row(row, lines) for row in rows] if is_named_table else lines


def _shows_columns(rows: list[Row], lines: list[str], separator: str, is_named_table: bool) -> Row | None:
    """The first row of several cells, unless such rows are terms like `war, civil`."""
    wide = [row for row in rows if sum(map(bool, row.cells)) > 1]
    if not wide:
        return None
    is_usual = 2 * len(wide) > len(rows)
    is_headed = all(_HEADING.fullmatch(_heading(cell)) for cell in wide[0].cells if cell)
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


def _read_column(path: Path, lines: list[str], column: str, option: str) -> tuple[list[str], str]:
    if column.isdecimal():
        table = split_table(lines)
        # With no heading to show where the table starts, a lone cell above it may well be a term.
        rows = [*table.titles, *table.rows]
        if 1 <= int(column) <= max((len(row.cells) for row in rows), default=0):
            return _read_numbered(path, rows, int(column) - 1, table.separator, option), f"column {column}"
    wanted = _heading(column)
    table = split_table(lines, is_header=lambda cells: wanted in map(_heading, cells))
    header, *rows = [*table.rows] or [Row(1, [])]
    headings = [*map(_heading, header.cells)]
    if headings.count(wanted) != 1:
        found = "more than one" if wanted in headings else "no"
        cause = f"there is {found} column {column!r} among the headings ({' | '.join(header.cells)})"
        raise PhrasemillError(path, cause, f"correct {option} or the headings")
    source = f"the column {header.cells[headings.index(wanted)]!r}"
    if len(headings) == 1 and not _shows_columns(rows, lines, table.separator, False):
        return [_whole_row(row, lines) for row in rows], source
    _check_width(path, rows, len(headings), table.separator)
    return [_cell(path, row, headings.index(wanted)) for row in rows], source


def _read_numbered(path: Path, rows: list[Row], place: int, separator: str, option: str) -> list[str]:
    if separator == ",":  # An unquoted comma shifts the cells after it.
        widths = [len(row.cells) for row in rows]
        _check_width(path, rows, max(widths[0], mode(widths), place + 1), separator)
    cells = [_cell(path, row, place) for row in rows]
    if len(rows[-1].cells) > 1 and len(cells) > 1 and all(map(str.isdecimal, cells[1:])):
        cause = f"column {place + 1} holds only numbers, as in the row {' | '.join(rows[-1].cells)}"
        raise PhrasemillError(path, cause, f"{option} counts from 1; to match numbers, choose by heading")
    return cells


def _check_width(path: Path, rows: list[Row], width: int, separator: str) -> None:
    if overlong := next((row for row in rows if len(row.cells) > width), None):
        remedy = f"quote cells that hold {separator!r}, and give each column a heading"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has more cells than the first", remedy)


def _heading(cell: str) -> str:
    return normalize(cell.replace("_", " ")).casefold()


def _cell(path: Path, row: Row, place: int) -> str:
    if row.fault:
        remedy = "put the whole cell in quotes, and double any quotes inside it"
        raise PhrasemillError(f"{path}:{row.line}", row.fault, remedy)
    return row.cells[place] if place < len(row.cells) else ""


def matches_as_csv(
    terms: Sequence[str], matches: Sequence[Sequence[Neighbour]], unknown: Sequence[Sequence[str]]
) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["term", "match", "similarity", "unknown_words"])
    for term, best, words in zip(terms, matches, unknown, strict=True):
        cells = [(_as_text(text), f"{similarity:.4f}") for text, similarity in best]
        writer.writerows([_as_text(term), *pair, _as_text(" ".join(words))] for pair in cells or [("", "")])
    return output.getvalue()


def _as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
