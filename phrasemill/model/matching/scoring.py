"""A text's score against a dictionary's names: a shortlist by two cosines, and then a closer look."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from phrasemill.model.matching.alignment import Aligner, Rows, initials
from phrasemill.model.matching.trigrams import TrigramIndex
from phrasemill.model.matching.words import Wording, wording_of
from phrasemill.model.search import ranked, scale_to_unit
from phrasemill.model.tensors import Floats

Encode = Callable[[list[str]], ArrayLike]

# The weights were fitted on three collections, as docs/matching.md describes. They add up to 0.95.
_NAME_COVERED, _TERM_COVERED, _COSINE, _TRIGRAMS, _LETTERS = 0.3, 0.22, 0.26, 0.07, 0.1
_CENTROID_SHARE = 0.6
_PREFERRED, _LOG_NAMES = 0.06, 0.02
_SHORTLIST, _NAMES_AN_ID = 48, 8
_COSINES_AT_ONCE = 1 << 24
# The mean of a few texts says little about what all texts share.
_TEXTS_FOR_HALF_THE_MEAN = 50
_MOST_LETTERS = 1000


class Scored(NamedTuple):
    rows: Rows
    scores: Floats
    is_same: list[bool]  # whether the name has the text's very words


class _Space:
    """Unit vectors less the mean of the dictionary's, so that unrelated texts are near 0 in any model."""

    def __init__(self, encode: Encode, texts: list[str]) -> None:
        self._encode = encode
        vectors = self._unit(texts)
        self._mean = vectors.sum(axis=0) / np.float32(len(texts) + _TEXTS_FOR_HALF_THE_MEAN)
        self.vectors = self._centred(vectors)

    def encode(self, texts: list[str]) -> Floats:
        return self._centred(self._unit(texts))

    def cosines(self, queries: Floats) -> Iterator[Floats]:
        """Each row is valid only until the next is taken: fresh memory would cost as much as the product."""
        step = max(min(_COSINES_AT_ONCE // len(self.vectors), len(queries)), 1)
        block = np.empty((step, len(self.vectors)), np.float32)
        for start in range(0, len(queries), step):
            part = queries[start : start + step]
            yield from np.matmul(part, self.vectors.T, out=block[: len(part)])

    def _unit(self, texts: list[str]) -> Floats:
        return scale_to_unit(np.array(self._encode(texts), np.float32))

    def _centred(self, vectors: Floats) -> Floats:
        np.subtract(vectors, self._mean, out=vectors, where=vectors.any(axis=1, keepdims=True))
        return scale_to_unit(vectors)


class Scorer:
    def __init__(self, names: list[str], owners: Rows, encode: Encode) -> None:
        """No name is blank. `owners` numbers each one's id, and an id's first name is the preferred one."""
        self._wordings = [*map(wording_of, names)]
        self._owners: list[int] = owners.tolist()
        self._by_key: dict[str, list[int]] = {}
        self._by_initials: dict[str, list[int]] = {}
        for row, wording in enumerate(self._wordings):
            self._by_key.setdefault(wording.key, []).append(row)
            if len(acronym := initials(wording.words)) > 2:
                self._by_initials.setdefault(acronym, []).append(row)
        self._trigrams = TrigramIndex([wording.words for wording in self._wordings])
        self._aligner = Aligner(self._wordings, owners)
        self._words, self._names = _Space(encode, self._aligner.words), _Space(encode, names)
        _draw_to_centroids(self._names.vectors, owners)
        self._priors = _priors(owners)

    def score(self, texts: list[str], ids: int) -> Iterator[Scored]:
        """For each text, names of at least so many ids, if that many have anything in common with it."""
        wordings, vectors = [*map(wording_of, texts)], self._names.encode(texts)
        codes = {word: 0 for wording in wordings for word in wording.words}
        codes = {word: code for code, word in enumerate(codes)}
        word_vectors = self._words.encode([*codes])
        for wording, vector, cosines in zip(wordings, vectors, self._names.cosines(vectors), strict=True):
            trigrams = self._trigrams.cosines(wording.words)
            rows = self._shortlist(wording, cosines + trigrams, ids, bool(vector.any()))
            if not len(rows):
                yield Scored(rows, np.zeros(0, np.float32), [])
                continue
            own_vectors = word_vectors[[codes[word] for word in wording.words]]
            of_term, of_names = self._aligner.coverage(wording, own_vectors, rows, self._words.vectors)
            keys = [self._wordings[row].key for row in rows.tolist()]
            # A product of matrices rounds by its shape, which would let other terms bear on this one's score.
            cosines = np.einsum("nd,d->n", self._names.vectors[rows], vector)
            # A vector says less about a text when it leaves out words that the model lacks.
            cosines *= (1 + own_vectors.any(axis=1).mean()) / 2
            scores = (
                _NAME_COVERED * of_names
                + _TERM_COVERED * of_term
                + _COSINE * cosines
                + _TRIGRAMS * trigrams[rows]
                + _LETTERS * cdist([wording.key[:_MOST_LETTERS]], keys, scorer=Indel.normalized_similarity)[0]
                + self._priors[rows]
            )
            yield Scored(rows, scores, [key == wording.key for key in keys])

    def _shortlist(self, wording: Wording, scores: Floats, ids: int, has_vector: bool) -> Rows:
        rows: list[int] = []
        taken: Counter[int] = Counter()
        for row, score in ranked(scores, None if has_vector else 1e-6):
            # Exactly 0 means that there is no vector to compare and no trigram in common.
            if score and taken[self._owners[row]] < _NAMES_AN_ID:
                taken[self._owners[row]] += 1
                rows.append(row)
                if len(rows) >= _SHORTLIST and len(taken) >= ids:
                    break
        return np.unique(
            np.array([*rows, *self._by_key.get(wording.key, ()), *self._acronyms(wording)], np.int64)
        )

    def _acronyms(self, wording: Wording) -> Sequence[int]:
        """An acronym and the name that it stands for share no trigram."""
        if wording.capitals == wording.words[:1]:
            return self._by_initials.get(wording.words[0], [])[:_SHORTLIST]
        acronym = initials(wording.words)
        rows = self._by_key.get(acronym, []) if len(acronym) > 2 else []
        return [row for row in rows if self._wordings[row].capitals]


def _draw_to_centroids(vectors: Floats, owners: Rows) -> None:
    """A name's cosine becomes in part that of all its id's names together."""
    for rows in np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1]):
        if len(rows) > 1:
            vectors[rows] += _CENTROID_SHARE * (scale_to_unit(vectors[rows].sum(axis=0)) - vectors[rows])


def _priors(owners: Rows) -> Floats:
    """Preferred names, and ids with many names, are meant more often. The mean is 0 in every dictionary."""
    priors: Floats = (_LOG_NAMES * np.log(np.bincount(owners)[owners])).astype(np.float32)
    priors[np.unique(owners, return_index=True)[1]] += _PREFERRED
    priors -= priors.mean()
    return priors
