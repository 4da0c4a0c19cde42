"""The cosine of TF-IDF vectors of character trigrams, from one term to every name."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, count

import numpy as np

from phrasemill.model.tensors import Floats

# A trigram in this share of the names is a dense row, which is added far faster than its long list.
_DENSE_SHARE = 1 / 16


def trigrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]


class TrigramIndex:
    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        """Each name is given as its words."""
        codes: dict[str, int] = defaultdict(count().__next__)
        coded = cache(lambda word: [codes[gram] for gram in trigrams(word)])
        flat = np.fromiter(chain.from_iterable(map(coded, chain.from_iterable(names))), np.int64)
        owners = np.repeat(np.arange(len(names)), [sum(map(len, name)) for name in names])
        self._codes, self._size = dict(codes), len(names)
        pairs, repeats = np.unique(flat * self._size + owners, return_counts=True)
        grams, self._rows = np.divmod(pairs, self._size)
        frequencies = np.bincount(grams)
        idf = inverse_frequency(frequencies, self._size)
        weights = (1 + np.log(repeats)) * idf[grams]
        self._weights = (weights / np.sqrt(np.bincount(self._rows, weights**2))[self._rows]).astype(
            np.float32
        )
        self._idf, self._unseen_idf = idf.tolist(), float(inverse_frequency(np.zeros(()), self._size))
        self._starts: list[int] = [0, *np.cumsum(frequencies).tolist()]
        self._dense = {}
        for code in np.flatnonzero(frequencies > _DENSE_SHARE * self._size).tolist():
            self._dense[code] = np.zeros(self._size, np.float32)
            self._dense[code][self._rows[self._span(code)]] = self._weights[self._span(code)]

    def _span(self, code: int) -> slice:
        return slice(self._starts[code], self._starts[code + 1])

    def cosines(self, words: Iterable[str]) -> Floats:
        """Trigrams that no name has count against every name, so that cosines compare across terms."""
        products, squares = np.zeros(self._size, np.float32), 0.0
        for gram, repeats in Counter(chain.from_iterable(map(trigrams, words))).items():
            code = self._codes.get(gram)
            weight = (1 + math.log(repeats)) * (self._unseen_idf if code is None else self._idf[code])
            squares += weight**2
            if code in self._dense:
                products += weight * self._dense[code]
            elif code is not None:
                np.add.at(products, self._rows[self._span(code)], weight * self._weights[self._span(code)])
        products /= math.sqrt(squares) or 1
        return products


def inverse_frequency(frequencies: np.ndarray, total: int) -> Floats:
    weights: Floats = (1 + np.log((1 + total) / (1 + frequencies))).astype(np.float32)
    return weights
