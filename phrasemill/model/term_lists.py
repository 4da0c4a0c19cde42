"""Users' lists of terms, read from lines or from a table's column, and their matches as CSV."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.search import Neighbour
from phrasemill.text.decoding import LongLine, TextReader, read_lines
from phrasemill.text.delimited import Row, split_table
from phrasemill.text.normalization import normalize

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")


def input_lines(path: Path) -> Iterator[str]:
    """The lines of a file, or of standard input for `-`."""
    if path != Path("-"):
        yield from read_lines(path)
        return
    for number, line in enumerate(TextReader(sys.stdin.buffer, "standard input").lines(), start=1):
        if isinstance(line, LongLine):
            raise PhrasemillError(f"standard input:{number}", "the line is too long", "give one text a line")
        yield line


def read_terms(path: Path, column: str | None, option: str) -> list[str]:
    """The terms in order, without blank ones. `option` is what errors call the choice of `column`."""
    lines = list(input_lines(path))
    if column is not None:
        terms = _read_column(path, lines, column, option)
    elif path.suffix.lower() in _TABLE_SUFFIXES:
        terms = _read_only_column(path, lines, option)
    else:
        terms = lines
    terms = [term.strip() for term in terms if normalize(term)]
    if not terms:
        raise PhrasemillError(path, "there are no terms here", "give one term a line")
    return terms


def _read_only_column(path: Path, lines: list[str], option: str) -> list[str]:
    table = split_table(lines)
    rows = [*table.titles, *table.rows]
    wide = [row for row in rows if sum(map(bool, row.cells)) > 1]
    if 2 * len(wide) > len(rows):
        cause = f"this table has several columns ({' | '.join(wide[0].cells)})"
        raise PhrasemillError(path, cause, f"choose one with {option}, or name a plain list .txt")
    return [_whole_row(row, lines) for row in rows]


def _whole_row(row: Row, lines: list[str]) -> str:
    """In a table of one column, an unquoted separator is part of the term."""
    filled = [cell for cell in row.cells if cell]
    return filled[0] if len(filled) == 1 else lines[row.line - 1]


def _read_column(path: Path, lines: list[str], column: str, option: str) -> list[str]:
    if column.isdecimal():
        table = split_table(lines)
        # With no heading to show where the table starts, a lone cell above it may well be a term.
        rows = [*table.titles, *table.rows]
        if 1 <= int(column) <= max((len(row.cells) for row in rows), default=0):
            return [_cell(path, row, int(column) - 1) for row in rows]
    wanted = _heading(column)
    table = split_table(lines, is_header=lambda cells: wanted in map(_heading, cells))
    header, *rows = [*table.rows] or [Row(1, [])]
    headings = [*map(_heading, header.cells)]
    if headings.count(wanted) != 1:
        found = "more than one" if wanted in headings else "no"
        cause = f"there is {found} column {column!r} among the headings ({' | '.join(header.cells)})"
        raise PhrasemillError(path, cause, f"correct {option} or the headings")
    if len(headings) == 1:
        return [_whole_row(row, lines) for row in rows]
    if overlong := next((row for row in rows if len(row.cells) > len(headings)), None):
        remedy = f"quote cells that hold {table.separator!r}, and give each column a heading"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has more cells than the headings", remedy)
    return [_cell(path, row, headings.index(wanted)) for row in rows]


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
