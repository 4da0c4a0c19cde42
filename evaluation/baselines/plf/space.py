"""Count vectors for words and for two-word phrases: co-occurrence, positive PMI, and one SVD for both."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from phrasemill.evaluation.baselines.plf.relations import NONE, Integers, Relations, Role, applications
from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.model.search import unit_rows

_CONTEXT_WORDS = 30_000
_WINDOW = 3
_DIMENSION = 300
_MIN_PHRASE_COUNT = 5


@dataclass(frozen=True)
class Space:
    word_vectors: Vectors
    phrase_keys: Integers  # sorted, so that the phrases of one function and role lie together
    phrase_weights: sparse.csr_array  # positive PMI [phrases, context words]
    projection: Vectors  # [context words, dimension]

    def examples(self, function: int, role: Role) -> tuple[Vectors, Vectors]:
        """The nouns that the corpus shows `function` applied to, and the vectors of those phrases."""
        size = len(self.word_vectors)
        first = (function * len(Role) + role) * size
        start, end = np.searchsorted(self.phrase_keys, [first, first + size])
        phrases = unit_rows(self.phrase_weights[start:end] @ self.projection)
        return self.word_vectors[self.phrase_keys[start:end] - first], phrases


def build_space(read: Callable[[], Iterable[Relations]], size: int) -> Space:
    """Two passes over the corpus that `read` gives, for a vocabulary of `size` words."""
    content_counts, keys = np.zeros(size, np.int64), []
    for batch in read():
        content_counts += np.bincount(batch.words[batch.is_content & (batch.words >= 0)], minlength=size)
        keys.append(_phrases(batch, size)[0])
    phrase_keys, phrase_counts = np.unique(np.concatenate([np.empty(0, np.int64), *keys]), return_counts=True)
    phrase_keys = phrase_keys[phrase_counts >= _MIN_PHRASE_COUNT]
    contexts = np.argsort(-content_counts, kind="stable")[
        : min(_CONTEXT_WORDS, np.count_nonzero(content_counts))
    ]
    columns = np.full(size + 1, NONE)
    columns[contexts] = np.arange(len(contexts))

    # Words take the first rows, and phrases the rest.
    counts = sparse.csr_array((size + len(phrase_keys), len(contexts)), dtype=np.float32)
    for batch in read():
        known = np.flatnonzero(batch.words >= 0)
        found, firsts, lasts = _phrases(batch, size)
        listed = np.isin(found, phrase_keys)
        rows = np.concatenate([batch.words[known], size + np.searchsorted(phrase_keys, found[listed])])
        spans = (np.concatenate([known, positions[listed]]) for positions in (firsts, lasts))
        pairs = np.concatenate(list(_neighbours(batch, columns, rows, *spans)), axis=1)
        counts += sparse.coo_array((np.ones(pairs.shape[1], np.float32), pairs), counts.shape).tocsr()

    context_counts = counts[contexts].sum(axis=0)
    weights = positive_pmi(counts, (context_counts + 1) / (context_counts + 1).sum())
    projection = np.zeros((len(contexts), 1), np.float32)
    if weights.nnz:
        dimension = min(_DIMENSION, len(contexts))
        projection = np.ascontiguousarray(
            randomized_svd(weights[contexts], dimension, n_iter=2, random_state=0)[2].T
        )
    return Space(unit_rows(weights[:size] @ projection), phrase_keys, weights[size:], projection)


def _phrases(batch: Relations, size: int) -> tuple[Integers, Integers, Integers]:
    """Each application's key, and the positions of its earlier and its later word."""
    functions, nouns, roles = applications(batch)
    keys = (batch.words[functions] * len(Role) + roles) * size + batch.words[nouns]
    return keys, np.minimum(functions, nouns), np.maximum(functions, nouns)


def _neighbours(
    batch: Relations, columns: Integers, rows: Integers, firsts: Integers, lasts: Integers
) -> Iterator[NDArray[np.int32]]:
    """Each row paired with the nearest context words before `firsts` and after `lasts`, in its sentence."""
    is_context = batch.is_content & (columns[batch.words] >= 0)
    passed = is_context.cumsum()
    # Padding at both ends belongs to no sentence.
    sentences = np.pad(batch.sentences[is_context], _WINDOW, constant_values=NONE)
    contexts = np.pad(columns[batch.words[is_context]], _WINDOW)
    before, after = passed[firsts] - is_context[firsts] + _WINDOW - 1, passed[lasts] + _WINDOW
    own_sentences = batch.sentences[firsts]
    for step in range(_WINDOW):
        for places in (before - step, after + step):
            inside = sentences[places] == own_sentences
            yield np.stack([rows[inside], contexts[places[inside]]], dtype=np.int32, casting="same_kind")


def positive_pmi(counts: sparse.csr_array, context_shares: Vectors) -> sparse.csr_array:
    """Overwrites `counts`."""
    row_totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    counts.data = np.log(counts.data / row_totals / context_shares[counts.indices]).clip(0)
    counts.eliminate_zeros()
    return counts
