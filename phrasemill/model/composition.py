"""Phrase vectors from word vectors: a sum, in which each word may have a weight."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.queries import Batch
from phrasemill.model.tensors import Floats

Positions = NDArray[np.intp]
Weigher = Callable[[Positions], Floats]
"""From words' positions in a batch to their weights, one for each dimension."""

# So many words' vectors stay in the processor's cache between one NumPy call and the next.
WORDS_AT_ONCE = 192


def compose(word_vectors: Floats, batch: Batch, weigh: Weigher | None, out: Floats) -> None:
    """Fill `out`, which starts as zeros, with a row for each text."""
    lengths = np.diff(batch.offsets)
    has_unknown = bool((batch.words < 0).any())
    for length in set(lengths.tolist()) - {0}:
        texts = np.flatnonzero(lengths == length)
        positions = np.arange(length)[:, None] + batch.offsets[texts]  # [length, texts]
        step = max(WORDS_AT_ONCE // length, 1)
        for first in range(0, len(texts), step):
            total = None
            for start in range(0, length, WORDS_AT_ONCE):
                here = positions[start : start + WORDS_AT_ONCE, first : first + step]
                words = batch.words[here]
                parts = word_vectors.take(words, axis=0)
                if has_unknown:
                    parts[words < 0] = 0
                # Weights are trained on phrases of two words or more, so a lone word keeps its own vector.
                if weigh and length > 1:
                    parts *= weigh(here)
                total = parts.sum(axis=0) if total is None else total + parts.sum(axis=0)
            out[texts[first : first + step]] = total


def add_rows(
    table: Floats,
    rows: NDArray[np.integer[Any]],
    offsets: NDArray[np.integer[Any]],
    out: Floats,
    weights: Floats | None = None,
) -> None:
    """Add to `out[t]` the table's `rows[offsets[t] : offsets[t + 1]]`, each times its weight."""
    lengths = np.diff(offsets)
    weights = np.ones(len(rows), np.float32) if weights is None else weights
    for length in set(lengths.tolist()) - {0}:
        texts = np.flatnonzero(lengths == length)
        step = max(WORDS_AT_ONCE // length, 1)
        for start in range(0, length, WORDS_AT_ONCE):
            positions = offsets[texts, None] + np.arange(start, min(start + WORDS_AT_ONCE, length))
            own_rows, own_weights = rows[positions], weights[positions][:, None]  # [texts, (1,) words]
            for first in range(0, len(texts), step):
                here = slice(first, first + step)
                parts = table.take(own_rows[here], axis=0)
                # NumPy multiplies by a 1 × 1 matrix without BLAS, and slowly.
                sums = own_weights[here] * parts if parts.shape[1] == 1 else own_weights[here] @ parts
                out[texts[here]] += sums[:, 0]
