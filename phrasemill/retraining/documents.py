"""Which documents a corpus has. A release keeps their hashes, which tell new text from old, and no text."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import list_offsets
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.tensors import map_tensors, write_tensors
from phrasemill.retraining.record import Release
from phrasemill.workspace import layout

COLUMNS = ["doc_id", "doc_hash", "sentence", "tokens"]
_FILE = "documents.safetensors"
_ID_BREAK = re.compile("[:/#~]|$")

Integers = NDArray[np.int64]


def _file_of(doc_id: str, names: Container[str]) -> str:
    """The longest name that starts the id."""
    starts = (doc_id[: cut.start()] for cut in _ID_BREAK.finditer(doc_id))
    return max(filter(names.__contains__, starts), key=len, default=doc_id)


def hashes_in(sentences: pa.Table) -> Integers:
    hashes: Integers = sentences["doc_hash"].to_numpy().view(np.int64)
    return hashes


def spans(sentences: pa.Table, names: Container[str]) -> Iterator[tuple[int, str, slice]]:
    """Each document's hash, its file, and its place among the table's tokens."""
    firsts = np.flatnonzero(sentences["sentence"].to_numpy() == 0)
    edges = list_offsets(sentences["tokens"])[[*firsts, -1]].tolist()
    files = (_file_of(doc_id, names) for doc_id in sentences["doc_id"].take(firsts).to_pylist())
    return zip(hashes_in(sentences)[firsts].tolist(), files, map(slice, edges, edges[1:]), strict=True)


@dataclass(frozen=True)
class Documents:
    """In the order of their hashes. The earliest releases kept only those."""

    hashes: Integers
    tokens: Integers | None = None
    files: Integers | None = None  # places among the sorted names of the corpus's files

    @classmethod
    def in_workspace(cls, names: Iterable[str]) -> "Documents":
        places = {name: place for place, name in enumerate(sorted(names))}
        rows = (
            (doc_hash, span.stop - span.start, places.get(file, len(places)))
            for table in open_dataset(layout.PARSED, schemas.PARSED).tables(COLUMNS)
            for doc_hash, file, span in spans(table, places)
        )
        found = np.fromiter(rows, np.dtype((np.int64, 3)))
        return cls(*found[found[:, 0].argsort()].T.copy())

    @classmethod
    def of(cls, release: Release) -> "Documents":
        return cls(**map_tensors(release.folder / _FILE))

    def save(self, folder: Path) -> None:
        write_tensors(folder / _FILE, vars(self))

    def include(self, hashes: Integers) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
        return found
