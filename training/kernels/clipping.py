"""Gradient clipping by row.

A block sums updates that word-by-word SGD would apply in turn, each seeing the last. A word that fills a
long list, or a negative that scores high, would overshoot, and training would diverge.
"""

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, maximum, splat, store, total

SLOTS = 1 << 12
"""Repeats of a word meet in a slot. Codes follow frequency, so two frequent words never share one."""


@compiled
def error_masses(errors: Floats, words: int, outputs: int, by_word: Floats, by_output: Floats) -> None:
    """Σ|G| along each row and each column."""
    by_output[: -(-outputs // LANES) * LANES] = 0
    for i in range(words):
        along = splat(0)
        for lane in range(0, outputs, LANES):
            error = load(errors, i * errors.shape[1] + lane)
            size = maximum(error, splat(0) - error)
            store(by_output, lane, load(by_output, lane) + size)
            along += size
        by_word[i] = total(along)


@compiled
def to_rates(rows: NDArray[np.int32], masses: Floats, slots: Floats, rate: float, limit: float) -> None:
    """In place: the full rate, or less for a word whose mass over all its places is above `limit`."""
    for place, row in enumerate(rows):
        slots[row & (SLOTS - 1)] += masses[place]
    for place, row in enumerate(rows):
        masses[place] = rate / max(slots[row & (SLOTS - 1)] / limit, 1.0)
    for row in rows:
        slots[row & (SLOTS - 1)] = 0
