"""CSV and TSV as people save them: any of four separators, titles above the table, padding, blank rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.text.decoding import MAX_LINE_CHARACTERS, LongLine, read_lines
from phrasemill.text.lookahead import take_sample

SEPARATORS = "\t,;|"

_SAMPLE_LINES = 200
_MAX_TITLE_ROWS = 20
_TOO_LONG = f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.I)
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_QUOTED_CELL = re.compile(r'(?<![^\t\n]) *"(?>(?:[^"]++|"")*)(?:"(?![^\t\n])|\Z)')

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_CHARACTERS))


@dataclass(frozen=True)
class Row:
    line: int  # where the row starts, from 1
    cells: list[str]  # stripped; empty cells at the end are left off
    fault: str | None = None  # why the cells cannot be trusted


@dataclass(frozen=True)
class Table:
    separator: str
    titles: list[Row]  # what stood above the table
    rows: Iterator[Row]  # from the header, if there is one; none is blank


def parse_number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None. For scores: thousands are not grouped."""
    cell = cell.strip().removeprefix("'").replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _rows(lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Row]:
    """A row with broken quotes spoils only its first line: the lines that it swallowed are read again."""
    numbered = enumerate(lines, start=1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    padding = re.compile(rf'(?<=[^"]") +(?=\{separator}|$)')

    def feed() -> Iterator[str]:
        size = 0
        while following := (again.popleft() if again else next(numbered, None)):
            size = (size if taken else 0) + len(line := following[1]) + 20
            taken.append(following)
            if isinstance(line, LongLine) or size > MAX_LINE_CHARACTERS + 20:
                raise csv.Error
            yield (padding.sub("", line) if '" ' in line else line) + "\n"

    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
            ):
                yield from filled_row(taken[0][0], cells)
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            # Scripts write tab-separated cells as they are, whatever quotes they hold.
            fault = None if separator == "\t" else "its quotes do not pair up"
            yield from filled_row(
                number, line.split(separator), _TOO_LONG if isinstance(line, LongLine) else fault
            )


def filled_row(number: int, cells: list[str], fault: str | None = None) -> Iterator[Row]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1].strip("\x1a"):
        cells.pop()
    if cells:
        yield Row(number, cells, fault)


def _is_quoted(sample: list[str], separator: str) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts often write quotation marks as they are."""
    return separator != "\t" or '"' not in _QUOTED_CELL.sub("", "\n".join(sample))


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if not row.fault)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _regularity(sample: list[str], separator: str, is_header: Callable[[list[str]], bool] | None) -> float:
    rows = list(_rows(sample, separator, _is_quoted(sample, separator)))
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide:
        return 0
    score = _usual_width(wide)[1] / len(rows)
    # Commas also stand in prose and in numbers, so the rarer separators win when they fit about as well.
    score *= {"\t": 1.5, ";": 1.2, "|": 1.2}.get(separator, 1)
    if is_header and any(is_header(row.cells) for row in wide[:_MAX_TITLE_ROWS]):
        score += 2
    return score


def split_table(
    lines: Iterable[str],
    separator: str | None = None,
    is_header: Callable[[list[str]], bool] | None = None,
) -> Table:
    """Rows of `lines`, read as they are needed. The separator is found unless it is given.

    The table starts at the first row that `is_header` accepts, and otherwise at the first that is not a
    lone cell above wider rows.
    """
    lines = iter(lines)
    sample = take_sample(lines, _SAMPLE_LINES, len)
    if sample and (hint := _SEPARATOR_HINT.fullmatch(sample[0].strip(" "))) and hint[1] in SEPARATORS:
        separator, sample[0] = separator or hint[1], ""
    if separator is None:
        # Of 128 tables of news text, csv.Sniffer found the separator of 70.
        scores = {candidate: _regularity(sample, candidate, is_header) for candidate in ",\t;|"}
        separator = max(scores, key=scores.__getitem__)

    return table_of(
        _rows(chain(sample, lines), separator, _is_quoted(sample, separator)), separator, is_header
    )


def table_of(rows: Iterator[Row], separator: str, is_header: Callable[[list[str]], bool] | None) -> Table:
    """Tells the titles above a table from its rows."""
    first = take_sample(rows, 2 * _MAX_TITLE_ROWS, lambda row: sum(map(len, row.cells)))
    start = _start(first, is_header)
    return Table(separator, first[:start], chain(first[start:], rows))


def _start(rows: list[Row], is_header: Callable[[list[str]], bool] | None) -> int:
    width, _ = _usual_width(rows)
    top = list(enumerate(rows[:_MAX_TITLE_ROWS]))
    headers = [number for number, row in top if is_header and is_header(row.cells)]
    if headers:
        return next((number for number in headers if len(rows[number].cells) >= width), headers[0])
    filled = (number for number, row in top if sum(map(bool, row.cells)) > 1)
    return next(filled, 0) if width > 1 else 0


def read_table(
    path: Path, separator: str | None = None, is_header: Callable[[list[str]], bool] | None = None
) -> Table:
    """`split_table` for a file in any encoding that `decoding` reads. A row with a fault is an error."""
    table = split_table(read_lines(path), separator, is_header)
    return Table(table.separator, table.titles, _trusted(table.rows, path))


def _trusted(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    for row in rows:
        if row.fault:
            remedy = 'put the whole cell in quotes and double any inside it, as in "a ""big"" dog"'
            raise PhrasemillError(f"{path}:{row.line}", row.fault, remedy)
        yield row
