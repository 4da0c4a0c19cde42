"""Texts as rows of one table of vectors, for baselines that compose words in their own way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.model.composition import compose
from phrasemill.model.queries import UNKNOWN, Batch, Coder, Text


class Tokens(NamedTuple):
    batch: Batch  # its words are rows of `vectors`
    vectors: Vectors
    codes: NDArray[np.int64]  # of each row in the vocabulary, or UNKNOWN


def look_up(
    texts: Sequence[Text], coder: Coder, word_vectors: Vectors, guess: Callable[[Sequence[str]], Vectors]
) -> Tokens:
    """`guess` gives the vectors of tokens outside the vocabulary: zeros, unless the model reads spellings."""
    batch = coder.batch(texts)
    is_known = batch.words != UNKNOWN
    codes, rows = np.unique(batch.words[is_known], return_inverse=True)
    holders = np.unique(np.searchsorted(batch.offsets, np.flatnonzero(~is_known), "right") - 1)
    spellings = [word for text in holders.tolist() for word in coder.words(texts[text])]
    unknown: dict[str, int] = {}
    words = np.empty_like(batch.words)
    words[is_known] = rows
    words[~is_known] = [
        len(codes) + unknown.setdefault(word, len(unknown))
        for word in spellings
        if coder.code(word) == UNKNOWN
    ]
    vectors = np.concatenate([word_vectors[codes], guess(list(unknown))])
    return Tokens(
        batch._replace(words=words), vectors, np.pad(codes, (0, len(unknown)), constant_values=UNKNOWN)
    )


def add_up(batch: Batch, vectors: Vectors) -> Vectors:
    sums = np.zeros((len(batch.texts), vectors.shape[1]), np.float32)
    compose(vectors, batch, None, sums)
    return sums
