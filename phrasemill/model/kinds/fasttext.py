"""gensim's fastText: a sum of words, where an unknown one is the mean of its n-grams."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from phrasemill.model.kinds.additive import Additive, Shapes
from phrasemill.model.spelling import Speller
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.normalization import normalize

_NGRAM_LENGTHS = range(3, 7)  # gensim's defaults, which the peer is trained with


def _hash(ngram: str) -> int:
    """FNV-1a over signed bytes, as fastText has it."""
    value = 2166136261
    for byte in ngram.encode(errors="replace"):
        value = (value ^ (byte | 0xFFFFFF00 if byte > 127 else byte)) * 16777619 & 0xFFFFFFFF
    return value


def _ngram_means(tensors: Tensors, bucket_count: int, words: Sequence[str]) -> Floats:
    """A bucket that training never reached counts as zeros."""
    trained, table = tensors["ngram_buckets"], tensors["ngram_vectors"]
    vectors = np.zeros((len(words), table.shape[1]), np.float32)
    for vector, word in zip(vectors, words, strict=True):
        marked = f"<{normalize(word).lower()}>"
        ngrams = [marked[at : at + size] for size in _NGRAM_LENGTHS for at in range(len(marked) - size + 1)]
        buckets = np.array([_hash(ngram) % bucket_count for ngram in ngrams], np.int32)
        rows = np.searchsorted(trained, buckets)
        vector += table[rows[trained.take(rows, mode="clip") == buckets]].sum(axis=0) / max(len(ngrams), 1)
    return vectors


class FastText(Additive):
    kind = "fasttext"
    version = 2

    @staticmethod
    def speller(tensors: Tensors, info: Mapping[str, Any]) -> Speller:
        return partial(_ngram_means, tensors, info["gensim"]["buckets"])

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        count = tensors["ngram_buckets"].size
        return {"ngram_buckets": ("int32", (count,)), "ngram_vectors": ("float32", (count, dimension))}

    @staticmethod
    def unknown_word(tensors: Tensors) -> str:
        return "is known by its spelling"
