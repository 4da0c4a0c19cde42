"""Negative samples and the subsampling of frequent words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.text.vocabulary import Vocabulary


@compiled
def _alias_table(chances: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Vose's method: slot `i` gives word `i` with its threshold's chance, and otherwise its alias."""
    thresholds = chances * len(chances)
    aliases = np.arange(len(chances)).astype(np.int32)
    small, large = list(np.flatnonzero(thresholds < 1)), list(np.flatnonzero(thresholds >= 1))
    while small and large:
        short, donor = small.pop(), large[-1]
        aliases[short] = donor
        thresholds[donor] -= 1 - thresholds[short]
        if thresholds[donor] < 1:
            small.append(large.pop())
    return thresholds, aliases


@compiled
def _look_up(
    uniform: NDArray[np.float64], thresholds: NDArray[np.float64], aliases: NDArray[np.int32]
) -> NDArray[np.int32]:
    words = np.empty(len(uniform), np.int32)
    for number in range(len(uniform)):
        place = uniform[number] * len(aliases)
        slot = min(int(place), len(aliases) - 1)
        alias = aliases[slot]
        words[number] = slot if place - slot < thresholds[slot] else alias
    return words


class Reuse(NamedTuple):
    """True words take `sets` sets of noise in turn, `times` over, before new sets are drawn."""

    sets: int
    times: int


_NO_REUSE = Reuse(1, 1)


class NoiseSampler:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._table = _alias_table(vocabulary.noise_distribution())

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.int32]:
        return _look_up(rng.random(count), *self._table)

    def draw_against(
        self, true: NDArray[np.int32], count: int, rng: np.random.Generator, reuse: Reuse = _NO_REUSE
    ) -> NDArray[np.int32]:
        """[len(true), 1 + count]: each true word, then noise words that differ from it."""
        turns = -(-len(true) // (reuse.sets * reuse.times))
        sets = self.draw(turns * reuse.sets * count, rng).reshape(turns, reuse.sets, count)
        drawn = sets.repeat(reuse.times, axis=0).reshape(turns * reuse.times * reuse.sets, count)[: len(true)]
        rows, columns = np.divmod(np.flatnonzero(drawn == true[:, None]), count)
        while len(rows):
            drawn[rows, columns] = self.draw(len(rows), rng)
            clashes = drawn[rows, columns] == true[rows]
            rows, columns = rows[clashes], columns[clashes]
        return np.concatenate([true[:, None], drawn], axis=1)


class Subsampler:
    """word2vec's rule: a word of relative frequency f stays with chance (sqrt(f / t) + 1) * t / f."""

    def __init__(self, vocabulary: Vocabulary, threshold: float) -> None:
        ratios = threshold * vocabulary.counts.sum() / np.maximum(vocabulary.counts, 1)
        chances = np.sqrt(ratios) + ratios if threshold else np.ones(len(vocabulary))
        # The extra entry is what code -1, an unknown word, finds.
        self._chances = np.append(chances, 0).astype(np.float32)

    def survivors(self, words: NDArray[np.int32], rng: np.random.Generator) -> NDArray[np.int64]:
        """The positions of the known words that stay."""
        return np.flatnonzero(rng.random(len(words), np.float32) < self._chances.take(words))
