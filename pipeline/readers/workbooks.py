"""Excel workbooks, through openpyxl: each sheet is a table."""

import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import tables
from phrasemill.pipeline.readers.column_choice import NoTextError
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.unpacking import seekable
from phrasemill.text.delimited import Row, filled_row, table_of

# openpyxl streams the rows, but holds the strings and styles that they refer to.
MAX_STRINGS_BYTES = 60_000_000
_MAX_OTHER_BYTES = 10_000_000
_NOTE_ROWS = 10


def read(source: Input) -> Iterator[Document]:
    with seekable(source.stream) as stream:
        book = _open(stream, source)
        refusals: list[NoTextError] = []
        has_text, is_header = False, partial(tables.names_text, chosen=source.settings.text_column)
        is_note = {sheet.title: _is_note(sheet, source) for sheet in book.worksheets}
        has_table = not all(is_note.values())
        for sheet in sorted(book.worksheets, key=lambda sheet: is_note[sheet.title]):
            if has_text and has_table and is_note[sheet.title]:
                for row in _rows(sheet, source):
                    source.dropper(f"{sheet.title}!{row.line}")("note beside a table", row.cells[0])
                continue
            table = table_of(_rows(sheet, source), "\t", is_header)
            try:
                for document in tables.documents_of(table, source, f"{sheet.title}!"):
                    has_text = True
                    yield document
            except NoTextError as error:
                refusals.append(error)
                source.dropper(sheet.title)("sheet without text", error.cause)
        if refusals and not has_text:
            raise refusals[0]


def _is_note(sheet: Any, source: Input) -> bool:
    """A few lone cells without a heading, such as "Exported on …"."""
    rows = list(islice(_rows(sheet, source), _NOTE_ROWS + 1))
    lone = len(rows) <= _NOTE_ROWS and all(len(row.cells) == 1 for row in rows)
    return lone and not any(tables.names_text(row.cells, source.settings.text_column) for row in rows)


def _damaged(source: Input, error: Exception) -> PhrasemillError:
    cause = f"the workbook is cut short or damaged ({error})"
    return PhrasemillError(source.place, cause, "save it again, or save its sheets as CSV")


def _open(stream: IO[bytes], source: Input) -> Any:
    import openpyxl

    for info in zipfile.ZipFile(stream).infolist():
        limit = MAX_STRINGS_BYTES if "sharedstrings" in info.filename.lower() else _MAX_OTHER_BYTES
        if info.file_size > limit and info.filename.count("/") < 2:
            cause = f"its {info.filename} has more than {limit:,} bytes, too much to hold in memory"
            raise PhrasemillError(source.place, cause, "save its sheets as CSV")
    try:
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    except (KeyError, ValueError, TypeError, SyntaxError, OSError, IndexError) as error:
        raise _damaged(source, error) from error


def _rows(sheet: Any, source: Input) -> Iterator[Row]:
    # `sheet.iter_rows` keeps the height of every row, which for a full sheet takes 400 MB.
    from openpyxl.worksheet._reader import WorkSheetParser

    try:
        with sheet._get_source() as xml:
            parser = WorkSheetParser(xml, sheet._shared_strings, data_only=True)
            for number, cells in parser.parse():
                parser.row_dimensions.clear()
                found = {
                    c["column"]: str(c["value"])
                    for c in cells
                    if c["value"] is not None and c["data_type"] != "e"
                }
                yield from filled_row(number, [found.get(n + 1, "") for n in range(max(found, default=0))])
    except (KeyError, ValueError, TypeError, SyntaxError, IndexError) as error:
        raise _damaged(source, error) from error
