"""CSV and TSV as people save them: any of four separators, titles above the table, padding, blank rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.text.decoding import MAX_LINE_CHARACTERS, LongLine, read_lines
from phrasemill.text.lookahead import take_sample

SEPARATORS = "\t,;|"

_SAMPLE_LINES = 200
_MAX_TITLE_ROWS = 20
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.I)
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_QUOTED_CELL = re.compile(r'(?<![^\t\n]) *"(?:[^"]|"")*+(?:"(?![^\t\n])|\Z)')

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


class _Splitter:
    """Splits lines into rows. A row with broken quotes spoils only its first line."""

    def __init__(self, lines: Iterable[str], separator: str, quoted: bool, first_line: int = 1) -> None:
        self._lines = enumerate(lines, start=first_line)
        self._again: deque[tuple[int, str]] = deque()
        self._separator, self._quoted = separator, quoted

    def _next(self) -> tuple[int, str] | None:
        return self._again.popleft() if self._again else next(self._lines, None)

    def _record(self, first: str, taken: list[tuple[int, str]]) -> Iterator[str]:
        yield first.rstrip(" ") + "\n" if first.rstrip(" ").endswith('"') else first + "\n"
        size = len(first)
        while size <= MAX_LINE_CHARACTERS and (following := self._next()):
            taken.append(following)
            size += len(following[1]) + 20
            yield following[1] + "\n"

    def _split(self, line: str) -> tuple[list[str], str | None]:
        if isinstance(line, LongLine):
            return [line], f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
        if not self._quoted or '"' not in line:
            return line.split(self._separator), None
        taken: list[tuple[int, str]] = []
        try:
            record = self._record(line, taken)
            return next(
                csv.reader(record, delimiter=self._separator, strict=True, skipinitialspace=True)
            ), None
        except csv.Error:
            self._again.extendleft(reversed(taken))
        if self._separator == "\t":
            return line.split("\t"), None
        # Spaces between a closing quote and the separator are harmless.
        tight = re.sub(rf'(?<=") +(?=\{self._separator})', "", line).rstrip()
        try:
            return next(
                csv.reader([tight], delimiter=self._separator, strict=True, skipinitialspace=True)
            ), None
        except csv.Error:
            return line.split(self._separator), "its quotes do not pair up"

    def __iter__(self) -> Iterator[Row]:
        while numbered := self._next():
            cells, fault = self._split(numbered[1])
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1].strip("\x1a"):
                cells.pop()
            if cells:
                yield Row(numbered[0], cells, fault)


def _is_quoted(sample: list[str], separator: str) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts often write quotation marks as they are."""
    return separator != "\t" or '"' not in _QUOTED_CELL.sub("", "\n".join(sample))


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if not row.fault)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _regularity(sample: list[str], separator: str, is_header: Callable[[list[str]], bool] | None) -> float:
    rows = list(_Splitter(sample, separator, _is_quoted(sample, separator)))
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide:
        return 0
    score = _usual_width(wide)[1] / len(rows)
    # Commas also stand in prose and in numbers, so the rarer separators win when they fit about as well.
    score *= {"\t": 1.5, ";": 1.2}.get(separator, 1)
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
        scores = {candidate: _regularity(sample, candidate, is_header) for candidate in ",\t;|"}
        separator = max(scores, key=scores.__getitem__)

    rows = iter(_Splitter(chain(sample, lines), separator, _is_quoted(sample, separator)))
    first: list[Row] = []
    for row in rows:
        first.append(row)
        if row.line >= len(sample) or len(first) > 2 * _MAX_TITLE_ROWS:
            break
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
