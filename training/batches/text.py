"""Training shards as flat arrays."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets


@dataclass(frozen=True)
class Text:
    words: NDArray[np.int32]
    sentence_offsets: NDArray[np.int64]
    starts_document: NDArray[np.bool_]  # one a sentence

    @classmethod
    def of(cls, table: pa.Table) -> "Text":
        words = table["words"]
        return cls(
            flat_values(words).to_numpy().copy(), list_offsets(words), table["sentence"].to_numpy() == 0
        )

    def document_offsets(self) -> NDArray[np.int64]:
        return np.append(self.sentence_offsets[:-1][self.starts_document], len(self.words))


@dataclass(frozen=True)
class Runs:
    """Documents cut into runs of words, each with the stretch that is within a window of it."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    near_starts: NDArray[np.int64]
    near_ends: NDArray[np.int64]


def cut_runs(document_offsets: NDArray[np.int64], length: int, window: int) -> Runs:
    counts = -(-np.diff(document_offsets) // length)
    first, last = np.repeat(document_offsets[:-1], counts), np.repeat(document_offsets[1:], counts)
    starts = first + length * (np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts))
    ends = np.minimum(starts + length, last)
    return Runs(starts, ends, np.maximum(starts - window, first), np.minimum(ends + window, last))
