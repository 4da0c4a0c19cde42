"""The words that have vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

NOISE_POWER = 0.75


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Lower-cased words, commonest first, with each one's count and commonest tag."""

    words: Sequence[str]
    counts: NDArray[np.int64]
    tags: Sequence[str]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @property
    def keys(self) -> Sequence[str]:
        """Each entry as lower-cased tokens joined by spaces, which is how texts are compared."""
        return self.words

    @property
    def rows_by_key(self) -> dict[str, int]:
        """The first row with each key, in order."""
        return self.index

    def codes(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Each word's row, or -1."""
        return np.fromiter((self.index.get(word, -1) for word in words), np.int64, len(words))

    def noise_distribution(self) -> NDArray[np.float64]:
        """The chance of each word as a negative sample."""
        weights: NDArray[np.float64] = self.counts.astype(np.float64) ** NOISE_POWER
        return weights / float(weights.sum())
