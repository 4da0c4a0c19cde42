"""gensim's fastText as a row: a sum of words, where an unknown one is the mean of its n-grams."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gensim.models.fasttext import ft_ngram_hashes

from phrasemill.evaluation.baselines.tokens import add_up, look_up
from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.model import Model
from phrasemill.model.queries import Coder, Phrase

_NGRAM_LENGTHS = 3, 6  # gensim's defaults, which the peer is trained with


class FastTextSum:
    def __init__(self, saved: SavedModel) -> None:
        self.vocabulary, self.word_vectors = saved.vocabulary, saved.tensors["input"]
        self.unknown_words = Model(saved).unknown_words
        self._coder, self._ngram_vectors = Coder(saved.vocabulary), saved.tensors["ngram_vectors"]
        own, trained = saved.info["gensim"], saved.tensors["ngram_buckets"]
        self._hashing = *_NGRAM_LENGTHS, own["buckets"]
        # A bucket that training never reached finds the last row.
        self._rows = np.full(own["buckets"], -1, np.int32)
        self._rows[trained] = np.arange(len(trained))

    def encode(self, texts: Sequence[str | Phrase]) -> Vectors:
        tokens = look_up(texts, self._coder, self.word_vectors, self._from_spelling)
        return add_up(tokens.batch, tokens.vectors)

    def _from_spelling(self, words: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(words), self.word_vectors.shape[1]), np.float32)
        for vector, word in zip(vectors, words, strict=True):
            if buckets := ft_ngram_hashes(word, *self._hashing):
                vector[:] = self._ngram_vectors[self._rows[buckets]].mean(axis=0)
        return vectors


def encoder(folder: Path, *_: object) -> FastTextSum:
    return FastTextSum(read_model(folder))
