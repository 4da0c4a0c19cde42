"""CSV, TSV and Parquet: a row is a document."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import columns
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.unpacking import seekable
from phrasemill.text.delimited import Row, parse_number, split_table
from phrasemill.text.lookahead import take_sample

_NAME_WORDS = 4
_BATCH_BYTES = 1 << 22


def _could_be_header(cells: Sequence[str]) -> bool:
    return all(
        len(cell.split()) <= _NAME_WORDS and not cell.endswith((".", "!")) and parse_number(cell) is None
        for cell in cells
    )


def _names_text(cells: Sequence[str], chosen: Sequence[str] = ()) -> bool:
    return any(columns.is_text_name(cell, chosen) for cell in cells) and not any(
        cell.endswith(".") or len(cell.split()) > 3 * _NAME_WORDS for cell in cells
    )


def recognises(head: str) -> bool:
    """Prose has commas too, so a table must be regular, and have a header or tabs."""
    lines = head.split("\n", 60)[:60]
    if not any(separator in line for line in lines[:20] for separator in "\t,;|"):
        return False
    table = split_table(lines, is_header=_names_text)
    header, *rows = list(table.rows) or [Row(0, [])]
    width = len(header.cells)
    if width < 2 or not rows or sum(len(row.cells) for row in table.titles) > 200:
        return False
    if _names_text(header.cells):
        return 2 * sum(1 < len(row.cells) <= width for row in rows) >= len(rows)
    regular = sum(len(row.cells) == width and bool(row.cells[0]) for row in rows) >= 0.9 * len(rows)
    if table.separator == "\t":
        return regular and len(table.titles) < len(rows)
    # In prose, a space follows a comma.
    tight = f"{table.separator} " not in lines[header.line - 1]
    return regular and tight and len(table.titles) < len(rows) and _could_be_header(header.cells)


def read_tsv(source: Input) -> Iterator[Document]:
    return read_csv(source, "\t" if source.settings.format == "tsv" else None)


def read_csv(source: Input, separator: str | None = None) -> Iterator[Document]:
    chosen = source.settings.text_column
    lines = source.text.lines()
    first = list(islice(lines, 1))
    if first and columns.is_text_name(first[0].strip('" '), chosen):
        # A single column, in which commas need no quotes.
        separator = "\t"
    table = split_table(chain(first, lines), separator, lambda cells: _names_text(cells, chosen))
    for row in table.titles:
        source.dropper(row.line)("title above a table", " ".join(row.cells))
    sample = take_sample(table.rows, columns.SAMPLE_RECORDS, lambda row: sum(map(len, row.cells)))
    if not sample:
        return

    header = sample[0].cells
    if _names_text(header, chosen) or _could_be_header(header):
        del sample[0]
        names = [f"{name} ({n + 1})" if name in header[:n] else name for n, name in enumerate(header)]
    else:
        header, widths = [], [len(row.cells) for row in sample]
        names = [str(number + 1) for number in range(max(widths, key=widths.count))]
    if not sample:
        return
    records = [dict(zip(names, row.cells, strict=False)) for row in sample]
    text_name, id_name = columns.text_column(names, records, source), columns.id_column(names)
    for row in chain(sample, table.rows):
        if row.fault or len(row.cells) > len(names):
            fault = row.fault or f"{len(row.cells)} cells where {len(names)} are expected"
            source.broken(row.line, fault, table.separator.join(row.cells))
        elif row.cells == header:
            source.dropper(row.line)("repeated header", " ".join(header))
        else:
            record = dict(zip(names, row.cells, strict=False))
            own_id = None if id_name is None else record.get(id_name)
            yield columns.document(source, row.line, own_id, record.get(text_name, ""))


def read_parquet(source: Input) -> Iterator[Document]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # With a buffer and no read-ahead, pages are read as they are needed, not by whole row groups.
        with (
            seekable(source.stream) as stream,
            pq.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            ) as file,
        ):
            if not file.metadata.num_rows:
                return
            names = file.schema_arrow.names
            textual = [field.name for field in file.schema_arrow if "string" in str(field.type)]
            sample = next(file.iter_batches(columns.SAMPLE_RECORDS, columns=textual, use_threads=False))
            text_name = columns.text_column(names, sample.to_pylist(), source)
            id_name = columns.id_column(names)
            rows = max(1, min(1000, _BATCH_BYTES * sample.num_rows // (sample.nbytes + 1)))
            wanted = list(dict.fromkeys(filter(None, (text_name, id_name))))
            batches = file.iter_batches(rows, columns=wanted, use_threads=False)
            for number, record in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
                if (text := columns.as_text(record.get(text_name))) is None:
                    source.broken(number, f"{text_name!r} is not text", type(record[text_name]).__name__)
                else:
                    yield columns.document(source, number, record.get(id_name), text)
    except (OSError, pa.ArrowException, UnicodeDecodeError, StopIteration) as error:
        cause = f"the Parquet file is cut short or damaged ({' '.join(str(error).split())})"
        raise PhrasemillError(source.place, cause, "download or copy it again") from error
