"""How much of a term a name's words cover, and how much of the name the term's words cover."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from phrasemill.model.matching.trigrams import inverse_frequency
from phrasemill.model.matching.words import Wording
from phrasemill.model.tensors import Floats

Rows = NDArray[np.int64]

_MOST_WORDS = 48
_NUMBER_WEIGHT = 2.0
_QUALIFIER_WEIGHT = 0.3
# Unrelated words reach about these, so only what lies above them counts.
_CHANCE_SPELLING = 0.7
_CHANCE_COSINE = 0.2
_ACRONYM = 0.9
_NOT_IN_ACRONYMS = frozenset(["a", "an", "and", "de", "for", "in", "of", "on", "the", "to"])


class Aligner:
    """Aligns each word with the other side's nearest, by spelling or meaning. Rare words weigh most."""

    def __init__(self, names: Sequence[Wording], owners: Rows) -> None:
        """`owners` numbers each name's id."""
        self._names, self._codes = names, dict[str, int]()
        listed = [name.words[:_MOST_WORDS] for name in names]
        self._flat = np.array(
            [self._codes.setdefault(word, len(self._codes)) for word in chain.from_iterable(listed)]
        )
        self._lengths = np.array([*map(len, listed)])
        self._starts = np.cumsum(self._lengths) - self._lengths
        self.words = [*self._codes]
        self._is_number = _are_numbers(self.words)
        # A word is counted once for an id, however many of its names have it.
        pairs = np.unique(np.repeat(owners, self._lengths) * len(self._codes) + self._flat)
        ids = int(owners.max()) + 1
        self._rarity = inverse_frequency(np.append(np.bincount(pairs % len(self._codes)), 0), ids) ** 2
        in_brackets = [
            word in name.qualifiers for name, own in zip(names, listed, strict=True) for word in own
        ]
        self._weights = _weights(self._rarity[self._flat], self._is_number[self._flat], in_brackets)

    def coverage(self, term: Wording, vectors: Floats, rows: Rows, table: Floats) -> tuple[Floats, Floats]:
        """The term's and the name's covered share, for the names of `rows`.

        `vectors` are those of the term's words, and `table` has those of `self.words`.
        """
        words, lengths = term.words[:_MOST_WORDS], self._lengths[rows]
        starts = np.cumsum(lengths) - lengths
        places = np.repeat(self._starts[rows] - starts, lengths) + np.arange(lengths.sum())
        codes, inverse = np.unique(self._flat[places], return_inverse=True)
        is_number = _are_numbers(words)

        spelling = cdist(words, [self.words[code] for code in codes.tolist()], scorer=JaroWinkler.similarity)
        meaning = vectors[: len(words)] @ table[codes].T  # [term's words, codes]
        likeness = np.maximum(_above(spelling, _CHANCE_SPELLING), _above(meaning, _CHANCE_COSINE))
        # A number is like no other.
        likeness = np.where(is_number[:, None] | self._is_number[codes], spelling == 1, likeness)[:, inverse]
        for row, start in zip(rows.tolist(), starts.tolist(), strict=True):
            name = self._names[row]
            for place, run, value in _runs(term, name):
                cells = likeness[:, start:][place, run]
                np.maximum(cells, value, out=cells)
            for place, run, value in _runs(name, term):
                cells = likeness[run, start + place]
                np.maximum(cells, value, out=cells)

        rarity = self._rarity[[self._codes.get(word, -1) for word in words]]
        own, theirs = (
            _weights(rarity, is_number, [word in term.qualifiers for word in words]),
            self._weights[places],
        )
        of_term = own @ np.maximum.reduceat(likeness, starts, axis=1) / own.sum()
        of_names = np.add.reduceat(theirs * likeness.max(axis=0), starts) / np.add.reduceat(theirs, starts)
        return of_term.astype(np.float32), of_names.astype(np.float32)


def _are_numbers(words: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([word[0].isdigit() for word in words])


def _weights(rarity: Floats, is_number: NDArray[np.bool_], in_brackets: list[bool]) -> Floats:
    weights: Floats = (
        rarity * np.where(is_number, _NUMBER_WEIGHT, 1) * np.where(in_brackets, _QUALIFIER_WEIGHT, 1)
    )
    return weights


def _above(similarities: Floats, chance: float) -> Floats:
    shares: Floats = np.clip((similarities - chance) / (1 - chance), 0, 1)
    return shares


def initials(words: Sequence[str]) -> str:
    return "".join([word[0] for word in words if word not in _NOT_IN_ACRONYMS])


def _runs(text: Wording, other: Wording) -> Iterator[tuple[int, slice, float]]:
    """Words of `text` that stand for several of the other's: `treefrog` for `tree frog`, or an acronym."""
    others = other.words[:_MOST_WORDS]
    joined = "".join(others)
    for place, word in enumerate(text.words[:_MOST_WORDS]):
        if word in joined and word not in others and word.isalpha():
            edges, start = [0, *accumulate(map(len, others))], joined.find(word)
            if start in edges and start + len(word) in edges:
                yield place, slice(edges.index(start), edges.index(start + len(word))), 1
        if word in text.capitals and word not in others:
            named = [at for at, part in enumerate(others) if part not in _NOT_IN_ACRONYMS]
            for places in (named, range(len(others))):
                if (start := "".join([others[at][0] for at in places]).find(word)) >= 0:
                    # Two letters often fit by chance.
                    value = _ACRONYM if len(word) > 2 else _ACRONYM / 2
                    yield place, slice(places[start], places[start + len(word) - 1] + 1), value
