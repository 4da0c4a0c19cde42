"""BM25 over stemmed words, by bm25s and PyStemmer."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import bm25s
import numpy as np
import Stemmer

from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.normalization import normalize

ARRAYS = ("data", "indices", "indptr")

_STOP_WORDS = frozenset(bm25s.stopwords.STOPWORDS_EN)
# The library's own pattern drops lone letters and digits, as in "vitamin D" and "type 1".
_WORD = re.compile(r"([^\W_]+)(?:'[st]\b)?")
_ACCENTS = re.compile("[\u0300-\u036f]")


def keywords(text: str) -> list[str]:
    """In lower case and without accents. Stop words are left out."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", normalize(text)))
    return [word for word in _WORD.findall(text.casefold()) if word not in _STOP_WORDS]


def _stems(words: Sequence[str]) -> list[str]:
    # Threads must not share a stemmer.
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return stems


class KeywordIndex:
    """Each stem's BM25 weight in each document, as the `ARRAYS` of a matrix of sparse columns."""

    def __init__(self, stems: Sequence[str], arrays: Tensors, documents: int) -> None:
        self.stems, self.arrays = stems, {name: arrays[name] for name in ARRAYS}
        self._columns = {stem: column for column, stem in enumerate(stems)}
        # As the library's `load` does, which wants a folder of files that cannot be replaced in one step.
        self._scorer = bm25s.BM25()
        self._scorer.scores = {**self.arrays, "num_docs": documents}
        self._scorer.nonoccurrence_array = None

    @classmethod
    def build(cls, texts: Iterable[str]) -> "KeywordIndex":
        columns: dict[str, int] = defaultdict(count().__next__)
        stemmer = Stemmer.Stemmer("english", 1 << 18)
        coded = [[columns[stem] for stem in stemmer.stemWords(keywords(text))] for text in texts]
        if not columns:
            empty = {"data": np.zeros(0, np.float32), "indices": np.zeros(0, np.int32)}
            return cls([], {**empty, "indptr": np.zeros(1, np.int64)}, len(coded))
        arrays = bm25s.BM25().build_index_from_ids([*columns.values()], coded, show_progress=False)
        return cls([*columns], arrays, len(coded))

    def rarities(self, words: Sequence[str]) -> dict[str, float]:
        """Each word's inverse document frequency."""
        edges, documents = self.arrays["indptr"], self._scorer.scores["num_docs"]
        columns = map(self._columns.get, _stems(words))
        holders = (0 if column is None else edges[column + 1] - edges[column] for column in columns)
        return {word: math.log(1 + documents / (1 + n)) for word, n in zip(words, holders, strict=True)}

    def scores(self, words: Sequence[str]) -> Floats:
        """Every document's score for a query's `keywords`."""
        if columns := [self._columns[stem] for stem in _stems(words) if stem in self._columns]:
            scores: Floats = self._scorer.get_scores_from_ids(columns)
            return scores
        return np.zeros(self._scorer.scores["num_docs"], np.float32)
