"""CSV and TSV: a row is a document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from statistics import median

from phrasemill.pipeline.readers.column_choice import folded, is_text_name
from phrasemill.pipeline.readers.columns import ID_NAMES, SAMPLE_RECORDS, Columns, Record
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.text.delimited import Row, Table, split_table
from phrasemill.text.dictionary_layouts import is_synonym_heading, name_heading
from phrasemill.text.lookahead import take_sample

_NAME_WORDS = 4
_FENCES = ("```", "```csv", "```tsv")  # round a copied table
_NUMERIC = re.compile(r"[-+$€£]?\d[\d.,:/ eE+%-]*")
_USUAL_NAME = re.compile(
    r"(?:.*[ _])?(?:name|title|headline|query|question|term|keyword|phrase|label"
    r"|category|text|description|id)s?|[a-z]+_\w+",
    re.I,
)


def _could_be_header(cells: Sequence[str]) -> bool:
    return all(
        len(cell.split()) <= _NAME_WORDS and not cell.endswith((".", "!")) and not _NUMERIC.fullmatch(cell)
        for cell in cells
    )


def names_text(cells: Sequence[str], chosen: Sequence[str] = ()) -> bool:
    return any(is_text_name(cell, chosen) for cell in cells) and not any(
        cell.endswith(".") or len(cell.split()) > 3 * _NAME_WORDS for cell in cells
    )


def _is_header(cells: Sequence[str], rows: Sequence[Row], chosen: Sequence[str]) -> bool:
    """Without evidence it is a record, since a header that is read as one costs less than a lost row."""
    if names_text(cells, chosen) or (name_heading(cells) and any(map(is_synonym_heading, cells))):
        return True
    if any(map(_NUMERIC.fullmatch, cells)):
        return False
    for place, cell in enumerate(cells):
        below = [row.cells[place] for row in rows if place < len(row.cells) and row.cells[place]]
        if not cell or not below or cell in below:
            continue
        if 2 * sum(_NUMERIC.fullmatch(item) is not None for item in below) > len(below):
            return True
        is_named = folded(cell) in ID_NAMES or (len(cell.split()) <= 2 and _USUAL_NAME.fullmatch(cell))
        times_longer = median(len(item.split()) for item in below) / len(cell.split())
        if _could_be_header(cells) and (is_named or times_longer > (3 if len(cells) > 1 else 7)):
            return True
    return False


def recognises(head: str) -> bool:
    """Prose has commas too, so a table must be regular, and have a header or tabs."""
    lines = head.split("\n", 60)[:60]
    if not any(separator in line for line in lines[:20] for separator in "\t,;|"):
        return False
    table = split_table(lines, is_header=names_text)
    header, *rows = list(table.rows) or [Row(0, [])]
    width = len(header.cells)
    if width < 2 or not rows or sum(len(row.cells) for row in table.titles) > 200:
        return False
    if names_text(header.cells):
        return 2 * sum(1 < len(row.cells) <= width for row in rows) >= len(rows)
    regular = sum(len(row.cells) == width and bool(row.cells[0]) for row in rows) >= 0.9 * len(rows)
    if table.separator == "\t":
        return regular and len(table.titles) < len(rows)
    # In prose, a space follows a comma.
    tight = f"{table.separator} " not in lines[header.line - 1]
    return regular and tight and len(table.titles) < len(rows) and _could_be_header(header.cells)


def has_text_column(head: str, source: Input) -> bool:
    """Whether the user or a header names one, or some cell in most rows is a sentence's length."""
    rows = list(split_table(head.split("\n", 60)[:60], is_header=names_text).rows)
    wordy = sum(any(cell.count(" ") >= _NAME_WORDS for cell in row.cells[1:]) for row in rows)
    is_tabbed = head.count("\t") >= len(rows)
    return (
        bool(source.settings.text_column)
        or names_text(rows[0].cells)
        or (is_tabbed and 2 * wordy > len(rows))
    )


def read_tsv(source: Input) -> Iterator[Document]:
    return read_csv(source, "\t" if source.settings.format == "tsv" else None)


def _is_one_column(lines: Sequence[str], chosen: Sequence[str]) -> bool:
    """Then commas need no quotes, and a space follows each as in any prose."""
    filled = [line for line in lines if line.strip()]
    if filled and is_text_name(filled[0].strip('" '), chosen):
        return True
    table = split_table(lines, is_header=lambda cells: names_text(cells, chosen))
    rows = list(table.rows)
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide or names_text(wide[0].cells, chosen):
        return False
    tight = re.compile(rf'\{table.separator}(?! |\d\d\d\b)|"\{table.separator}|^\W?\d+\{table.separator}')
    return (
        table.separator != "\t"
        and 2 * sum(tight.search(line) is not None for line in filled) < len(wide)
        and not (len(wide) == len(filled) and _is_header(wide[0].cells, wide[1:], chosen))
    )


def read_csv(source: Input, separator: str | None = None) -> Iterator[Document]:
    chosen = source.settings.text_column
    lines = ("" if line in _FENCES else line for line in source.text.lines())
    first = take_sample(lines, SAMPLE_RECORDS, len)
    if not separator and _is_one_column(first, chosen):
        separator = "\t"
    return documents_of(
        split_table(chain(first, lines), separator, lambda cells: names_text(cells, chosen)), source
    )


def documents_of(table: Table, source: Input, sheet: str = "") -> Iterator[Document]:
    """`sheet` starts the place of each row."""
    sample = take_sample(table.rows, SAMPLE_RECORDS, lambda row: sum(map(len, row.cells)))
    if not sample:
        return
    # In a bare list, `text` or `review` is an item like those above it.
    is_list = all(len(row.cells) == 1 for row in sample) and not source.settings.text_column
    if is_list and table.titles and table.titles[-1].line + 1 == sample[0].line:
        sample, table = table.titles + sample, replace(table, titles=[])
    header = sample[0].cells
    if _is_header(header, sample[1:], source.settings.text_column):
        del sample[0]
        names = [f"{name} ({n + 1})" if name in header[:n] else name for n, name in enumerate(header)]
    else:
        header, widths = [], [len(row.cells) for row in sample]
        usual = max(widths, key=widths.count)
        names = [str(number + 1) for number in range(usual if table.separator == "," else max(widths))]
    for row in table.titles:
        source.dropper(f"{sheet}{row.line}")("title above a table", " ".join(row.cells))
    if not sample:
        return

    def record_of(row: Row) -> Record:
        return dict(zip(names, chain(row.cells, repeat("")), strict=False))

    def records() -> Iterator[tuple[str, Record]]:
        for row in chain(sample, table.rows):
            if row.fault or len(row.cells) > len(names):
                fault = row.fault or f"{len(row.cells)} cells where {len(names)} are expected"
                source.broken(f"{sheet}{row.line}", fault, table.separator.join(row.cells))
            elif row.cells == header:
                source.dropper(f"{sheet}{row.line}")("repeated header", " ".join(header))
            else:
                yield f"{sheet}{row.line}", record_of(row)

    yield from Columns(list(map(record_of, sample)), source).documents(records())
