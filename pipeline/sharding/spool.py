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
from phrasemill.storage.stores import FolderStore, Store

# The hashes of a document's text and id; where its block starts, its size, and the document's row in it.
ENTRY = np.dtype(
    [("text", "<u8"), ("id", "<u8"), ("words", "<u4"), ("block", "<u8"), ("size", "<u4"), ("row", "<u4")]
)
Entries = NDArray[np.void]

_BATCH_CHARACTERS = 1 << 17
_CHUNK_ENTRIES = 1 << 18


@dataclass(frozen=True)
class Spool:
    store: Store
    name: str
    index_copy: Store | None = field(default=None, compare=False)

    @property
    def blocks(self) -> str:
        return f"{self.name}.blocks"

    @property
    def index(self) -> str:
        return f"{self.name}.index"

    @property
    def receipt(self) -> str:
        """Written last, so it shows that the spool is whole."""
        return f"{self.name}.json"

    def with_index_in(self, folder: Path) -> "Spool":
        """Planning reads the index many times over."""
        if isinstance(self.store, FolderStore):
            return self
        self.store.download(self.index, folder / self.index)
        return replace(self, index_copy=FolderStore(str(folder)))

    def __reduce__(self) -> tuple[type["Spool"], tuple[Store, str]]:
        """The copy is the driver's own."""
        return Spool, (self.store, self.name)


class Run(NamedTuple):
    """Documents that follow one another in a spool."""

    spool: Spool
    start: int
    stop: int

    def entries(self) -> Entries:
        store = self.spool.index_copy or self.spool.store
        data = store.read(self.spool.index, self.start * ENTRY.itemsize, self.stop * ENTRY.itemsize)
        return np.frombuffer(data, ENTRY)

    def chunks(self) -> Iterator["Run"]:
        for start in range(self.start, self.stop, _CHUNK_ENTRIES):
            yield Run(self.spool, start, min(start + _CHUNK_ENTRIES, self.stop))


def load(spool: Spool, entries: Entries) -> pa.Table:
    """The documents of these entries, which lie in one block."""
    start = int(entries["block"][0])
    block = spool.store.read(spool.blocks, start, start + int(entries["size"][0]))
    try:
        return blocks.unpack(block, spool.store.address(spool.blocks)).take(entries["row"].astype(np.int64))
    except blocks.DamagedBlockError:
        spool.store.delete([spool.receipt])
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
        spool.store.writing(spool.blocks) as blocks_path,
        spool.store.writing(spool.index) as index_path,
        blocks_path.open("wb") as sink,
        index_path.open("wb") as index,
    ):
        writer = SpoolWriter(sink, index)
        yield writer
        writer.flush()
