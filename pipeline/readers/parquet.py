"""Parquet: a row is a document."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.columns import SAMPLE_RECORDS, Columns
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.unpacking import seekable

_BATCH_BYTES = 1 << 22


def read(source: Input) -> Iterator[Document]:
    try:
        # With a buffer and no read-ahead, pages are read as they are needed, not by whole row groups.
        with (
            seekable(source.stream) as stream,
            pq.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            ) as file,
        ):
            if file.metadata.num_rows:
                yield from _documents(file, source)
    except (OSError, pa.ArrowException, UnicodeDecodeError, OverflowError) as error:
        cause = f"the Parquet file is cut short or damaged ({' '.join(str(error).split())})"
        raise PhrasemillError(source.place, cause, "download or copy it again") from error


def _documents(file: Any, source: Input) -> Iterator[Document]:
    textual = [field.name for field in file.schema_arrow if "string" in str(field.type)]
    sample = next(file.iter_batches(SAMPLE_RECORDS, columns=textual, use_threads=False), None)
    if sample is None:
        raise source.truncated("it has no rows")
    columns = Columns(sample.to_pylist(), source, file.schema_arrow.names)
    rows = max(1, min(1000, _BATCH_BYTES * sample.num_rows // (sample.nbytes + 1)))
    batches = file.iter_batches(rows, columns=columns.needed, use_threads=False)
    return columns.documents(enumerate((row for batch in batches for row in batch.to_pylist()), start=1))
