"""Documents that have been read and wait to be cut into shards.

A spool is compressed blocks of documents and an index of fixed-size entries. The driver plans from the
indexes alone, so no text passes through it or through Beam.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.pipeline.readers.records import Document, short_hash
from phrasemill.pipeline.sharding import blocks
from phrasemill.storage import locations
from phrasemill.storage.locations import Location

# The hashes of a document's text and id; where its block starts, its size, and the document's row in it.
ENTRY = np.dtype(
    [("text", "<u8"), ("id", "<u8"), ("words", "<u4"), ("block", "<u8"), ("size", "<u4"), ("row", "<u4")]
)
Entries = NDArray[np.void]

_BATCH_CHARACTERS = 1 << 17
_CHUNK_ENTRIES = 1 << 18


@dataclass(frozen=True)
class Spool:
    folder: Location
    name: str
    index_copy: Path | None = field(default=None, compare=False)

    @property
    def blocks(self) -> Location:
        return self.folder / f"{self.name}.blocks"

    @property
    def index(self) -> Location:
        return self.folder / f"{self.name}.index"

    @property
    def summary(self) -> Location:
        """Written last, so it shows that the spool is whole."""
        return self.folder / f"{self.name}.json"

    def with_index_in(self, folder: Path) -> "Spool":
        """Planning reads the index many times over."""
        if isinstance(self.folder, Path):
            return self
        locations.download(self.index, copy := folder / self.index.name)
        return replace(self, index_copy=copy)

    def __reduce__(self) -> tuple[type["Spool"], tuple[Location, str]]:
        """The copy is the driver's own."""
        return Spool, (self.folder, self.name)


class Run(NamedTuple):
    """Documents that follow one another in a spool."""

    spool: Spool
    start: int
    stop: int

    def entries(self) -> Entries:
        index = self.spool.index_copy or self.spool.index
        data = locations.read_bytes(index, self.start * ENTRY.itemsize, self.stop * ENTRY.itemsize)
        return np.frombuffer(data, ENTRY)

    def chunks(self) -> Iterator["Run"]:
        for start in range(self.start, self.stop, _CHUNK_ENTRIES):
            yield Run(self.spool, start, min(start + _CHUNK_ENTRIES, self.stop))


def load(spool: Spool, entries: Entries) -> pa.Table:
    """The documents of these entries, which lie in one block."""
    start = int(entries["block"][0])
    block = locations.read_bytes(spool.blocks, start, start + int(entries["size"][0]))
    try:
        return blocks.unpack(block, str(spool.blocks)).take(entries["row"].astype(np.int64))
    except blocks.DamagedBlockError:
        locations.remove([spool.summary])
        raise


class SpoolWriter:
    def __init__(self, sink: IO[bytes], index: IO[bytes]) -> None:
        self._sink, self._index = sink, index
        self._documents: list[Document] = []
        self._size = self.rows = 0

    def add(self, document: Document) -> None:
        self._documents.append(document)
        self.rows += 1
        self._size += len(document.text) + len(document.id)
        if self._size >= _BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        if not self._documents:
            return
        ids, texts, forms, _ = zip(*self._documents, strict=True)
        start = self._sink.tell()
        size = self._sink.write(blocks.pack(pa.table([ids, texts, forms], schema=schemas.DOCUMENTS.schema)))
        entries = [
            (short_hash(document.text), short_hash(document.id), document.words, start, size, row)
            for row, document in enumerate(self._documents)
        ]
        self._index.write(np.array(entries, ENTRY).tobytes())
        self._documents, self._size = [], 0


@contextmanager
def writing(spool: Spool) -> Iterator[SpoolWriter]:
    with (
        locations.writing(spool.blocks) as blocks_path,
        locations.writing(spool.index) as index_path,
        blocks_path.open("wb") as sink,
        index_path.open("wb") as index,
    ):
        writer = SpoolWriter(sink, index)
        yield writer
        writer.flush()
