"""Smooth inverse frequency (Arora, Liang and Ma 2017), over any model's word vectors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from phrasemill.evaluation.baselines.tokens import add_up, look_up
from phrasemill.evaluation.tasks.method import Lexicon, Vectors
from phrasemill.model.queries import Coder, Phrase

_SMOOTHING = 1e-3
_ROWS_AT_ONCE = 4096


class WordModel(Lexicon, Protocol):
    def encode(self, texts: Sequence[Phrase], /) -> Vectors: ...

    def unknown_words(self, text: str, /) -> Sequence[str]: ...


class Sif:
    """The common direction is fitted on the texts of each call: a benchmark's, without their labels."""

    def __init__(self, model: WordModel) -> None:
        self._model, self.vocabulary, self._coder = model, model.vocabulary, Coder(model.vocabulary)
        counts = model.vocabulary.counts.astype(np.float64)
        if not counts.any():  # a vector file lists the commonest words first, and Zipf's law gives the rest
            counts = 1 / np.arange(1, len(counts) + 1)
        # A word outside the vocabulary finds the last weight, that of a word never seen.
        self._weights = np.append(_SMOOTHING / (_SMOOTHING + counts / counts.sum()), 1).astype(np.float32)

    @property
    def word_vectors(self) -> Vectors:
        return _without_common_direction(self._model.word_vectors * self._weights[:-1, None])

    def encode(self, texts: Sequence[str]) -> Vectors:
        batch, vectors, codes = look_up(texts, self._coder, self._model.word_vectors, self._encode_words)
        sizes = add_up(batch, np.asarray(vectors.any(axis=1, keepdims=True), np.float32))
        return _without_common_direction(add_up(batch, vectors * self._weights[codes, None]) / sizes.clip(1))

    def unknown_words(self, text: str) -> Sequence[str]:
        return self._model.unknown_words(text)

    def _encode_words(self, words: Sequence[str]) -> Vectors:
        return self._model.encode([Phrase([word]) for word in words])


def _without_common_direction(vectors: Vectors) -> Vectors:
    """In place."""
    blocks = np.array_split(vectors, len(vectors) // _ROWS_AT_ONCE + 1)
    moments = np.sum([block.T @ block for block in blocks], axis=0, dtype=np.float64)
    common = np.linalg.eigh(moments).eigenvectors[:, -1].astype(np.float32)
    for block in blocks:
        block -= np.outer(block @ common, common)
    return vectors
