"""Each term to its best ids in a dictionary."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.expansion import Expander
from phrasemill.model.matching.trigrams import TrigramIndex
from phrasemill.model.matching.words import words_of
from phrasemill.model.queries import as_list
from phrasemill.model.search import ranked, scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.text.abbreviations import Abbreviation

Encode = Callable[[list[str]], ArrayLike]

_EXPANDED = 0.95


class Match(NamedTuple):
    id: str
    name: str
    matched: str  # the name, or the synonym of it, that fits the term best
    score: float  # from 0 to 1
    margin: float  # over the next id
    columns: Mapping[str, str]


class Matcher:
    """Built once for a dictionary, and then asked for terms. Threads may share it if they may `encode`."""

    def __init__(
        self, dictionary: Dictionary, encode: Encode, abbreviations: Iterable[Abbreviation] = ()
    ) -> None:
        self.dictionary, self._encode, self._expander = dictionary, encode, Expander(abbreviations)
        self._names = [
            (entry, name) for entry in dictionary.entries for name in (entry.name, *entry.synonyms)
        ]
        if not self._names:
            return
        words = [words_of(name) for _, name in self._names]
        self._same_words: dict[tuple[str, ...], list[int]] = {}
        for row, key in enumerate(words):
            self._same_words.setdefault(key, []).append(row)
        self._same_words.pop((), None)
        self._trigrams = TrigramIndex(words)
        self._vectors = self._unit_vectors([name for _, name in self._names])

    def _unit_vectors(self, texts: list[str]) -> Floats:
        return scale_to_unit(np.array(self._encode(texts), np.float32))

    def match(
        self, terms: Iterable[str], count: int = 1, *, threshold: float | None = None
    ) -> list[list[Match]]:
        """For each term, up to `count` different ids that score `threshold` or more, best first."""
        if isinstance(terms, str):
            raise TypeError("terms are a list of strings")
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        readings = [[term, *self._expander.readings(term)] for term in as_list(terms)]
        if not self._names or not readings:
            return [[] for _ in readings]
        cosines = score_rows(self._unit_vectors([text for own in readings for text in own]), self._vectors)
        found = []
        for own in readings:
            scores, *expanded = (self._scores(text, next(cosines)) for text in own)
            for sense, others in enumerate(expanded, 1):
                np.maximum(scores, _EXPANDED**sense * others, out=scores)
            found.append([match for match in self._best(scores, count) if match.score >= (threshold or 0)])
        return found

    def _scores(self, text: str, cosines: Floats) -> Floats:
        words = words_of(text)
        scores: Floats = 0.495 * (np.maximum(cosines, 0).round(3) + self._trigrams.cosines(words))
        same = self._same_words.get(words, [])
        scores[same] = 0.99
        scores[[row for row in same if self._names[row][1] == text] or same] = 1
        return scores

    def _best(self, scores: Floats, count: int) -> list[Match]:
        best: dict[str, tuple[int, float]] = {}
        for row, score in ranked(scores, 1e-6):
            best.setdefault(self._names[row][0].id, (row, score))
            if len(best) > count:
                break
        following = [*(score for _, score in best.values()), 0.0][1:]
        matches = []
        for (row, score), lower in zip(best.values(), following, strict=True):
            entry, name = self._names[row]
            matches.append(Match(entry.id, entry.name, name, score, score - lower, entry.columns))
        return matches[:count]
