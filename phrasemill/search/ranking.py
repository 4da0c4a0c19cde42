"""Scoring documents in memory: the cosine, BM25, and the two fused."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from phrasemill.model.model import Model
from phrasemill.model.search import ranked
from phrasemill.model.tensors import Floats
from phrasemill.search import shortlist
from phrasemill.search.keywords import KeywordIndex, keywords

WEIGHTS = (0.5, 1.0, 2.0, 4.0, 8.0)
DEFAULT_WEIGHT = 1.0

# Equal scores differ from their mean by no more.
_ROUNDING = 1e-6
_DOCUMENTS_AT_ONCE = 1024
_FEWEST_PAIRS, _MOST_PAIRS = 100, 1000
_QUERY_WORDS, _SHORTEST_PASSAGE, _LONGEST_PASSAGE = 12, 36, 300


class Scores(NamedTuple):
    """One query's, each with a value for every document."""

    fused: Floats
    cosine: Floats
    bm25: Floats


def fuse(cosines: Floats, bm25: Floats, weight: float) -> Floats:
    """The mean of one query's two z-scores over the documents, in which BM25's counts `weight` times."""
    fused = _z_scores(cosines, 1 / (1 + weight))
    fused += _z_scores(bm25, weight / (1 + weight))
    return fused


def _z_scores(scores: Floats, factor: float) -> Floats:
    centred: Floats = scores - scores.mean()
    deviation = math.sqrt(centred @ centred / len(scores))
    centred *= factor / deviation if deviation > _ROUNDING else 0
    return centred


class Texts(Protocol):
    def __getitem__(self, row: int, /) -> str: ...


@dataclass(frozen=True)
class Ranker:
    model: Model
    texts: Texts
    vectors: Floats  # [dimension, documents], the layout that BLAS multiplies by one vector fastest
    keyword_index: KeywordIndex
    weight: float
    shortlisted: int = shortlist.SIZE

    @classmethod
    def build(cls, model: Model, texts: Sequence[str], vectors: Floats | None = None) -> "Ranker":
        """`vectors` are the texts' `document_vectors`, if the caller has them."""
        vectors = document_vectors(model, texts) if vectors is None else vectors
        return cls(model, texts, vectors, KeywordIndex.build(texts), choose_weight(model, texts))

    def scores(self, query: str) -> Scores:
        words = keywords(query)
        vector, content = self.model.encode([_thinned(query), " ".join(words)], normalize=True)
        # A query that the model knows only by its stop words and punctuation is left to BM25.
        is_known = content.any() or (not words and any(map(str.isalpha, query)))
        cosines = vector @ self.vectors if is_known else np.zeros(self.vectors.shape[1], np.float32)
        bm25 = self.keyword_index.scores(words)
        fused = fuse(cosines, bm25, self.weight)
        if self.shortlisted and (deviation := float(cosines.std())) > _ROUNDING:
            rows = [row for row, _ in islice(ranked(fused), self.shortlisted)]
            gains = shortlist.closer_look(
                self.model,
                vector,
                self.keyword_index.rarities(words),
                [self.texts[row] for row in rows],
                self.vectors[:, rows].T,
                fused[rows] * (1 + self.weight),
            )
            # In the cosine's units. No gain is negative, so the shortlist stays ahead of the rest.
            fused[rows] += (gains - gains.min()) / (deviation * (1 + self.weight))
        return Scores(fused, cosines, bm25)


def document_vectors(model: Model, texts: Sequence[str]) -> Floats:
    """A column of length 1 for each text, or zeros if none of its words has a vector."""
    vectors = np.empty((model.dimension, len(texts)), np.float32)
    for start in range(0, len(texts), _DOCUMENTS_AT_ONCE):
        batch = slice(start, start + _DOCUMENTS_AT_ONCE)
        vectors[:, batch] = model.encode(map(_thinned, texts[batch]), normalize=True).T
    return vectors


def _thinned(text: str) -> str:
    """A word that occurs n times stays round(√n) times. Scaling word vectors would bypass composition."""
    counts: dict[str, int] = {}
    kept = []
    for chunk in text.split():
        word = chunk.strip(string.punctuation).lower()
        earlier = counts.get(word, 0)
        counts[word] = earlier + 1
        root = math.isqrt(earlier)
        if earlier == root * (root + 1):
            kept.append(chunk)
    return " ".join(kept)


def choose_weight(model: Model, texts: Sequence[str]) -> float:
    """The weight at which words cut from a passage find it best, by mean reciprocal rank.

    No one weight serves: the best for a model that knows the subject puts any other far below BM25 alone.
    """
    queries, passages = _cloze_pairs(texts)
    if len(queries) < _FEWEST_PAIRS:
        return DEFAULT_WEIGHT
    all_cosines = document_vectors(model, queries).T @ document_vectors(model, passages)
    keyword_index, totals = KeywordIndex.build(passages), np.zeros(len(WEIGHTS))
    for row, (query, cosines) in enumerate(zip(queries, all_cosines, strict=True)):
        bm25 = keyword_index.scores(keywords(query))
        fused = np.array([fuse(cosines, bm25, weight) for weight in WEIGHTS])
        totals += 1 / (fused >= fused[:, [row]]).sum(axis=1)
    return WEIGHTS[totals.argmax()]


def _cloze_pairs(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The middle words of evenly spaced documents' openings, and what is left of each opening."""
    long_enough = [text for text in texts if len(text.split(maxsplit=_SHORTEST_PASSAGE)) >= _SHORTEST_PASSAGE]
    count, queries, passages = min(len(long_enough), _MOST_PAIRS), [], []
    for number in range(count):
        text = long_enough[number * len(long_enough) // count]
        words = text.split(maxsplit=_LONGEST_PASSAGE)[:_LONGEST_PASSAGE]
        start = (len(words) - _QUERY_WORDS) // 2
        queries.append(" ".join(words[start : start + _QUERY_WORDS]))
        passages.append(" ".join(words[:start] + words[start + _QUERY_WORDS :]))
    return queries, passages
