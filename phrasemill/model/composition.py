"""Phrase vectors from word vectors: a sum, in which FCT weights each word (Yu & Dredze 2015, Eq. 1)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.queries import Batch
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import ABSENT, TEMPLATES, Phrases, feature_keys, feature_rows

Positions = NDArray[np.intp]
Weigher = Callable[[Positions], Floats]
"""From words' positions in a batch to their weights, one for each dimension."""

# So many words' vectors stay in the processor's cache between one NumPy call and the next.
_WORDS_AT_ONCE = 192


def compose(word_vectors: Floats, batch: Batch, weigh: Weigher | None, out: Floats) -> None:
    """Fill `out`, which starts as zeros, with a row for each text."""
    lengths = np.diff(batch.offsets)
    has_unknown = bool((batch.words < 0).any())
    for length in set(lengths.tolist()) - {0}:
        texts = np.flatnonzero(lengths == length)
        positions = np.arange(length)[:, None] + batch.offsets[texts]  # [length, texts]
        step = max(_WORDS_AT_ONCE // length, 1)
        for first in range(0, len(texts), step):
            total = None
            for start in range(0, length, _WORDS_AT_ONCE):
                here = positions[start : start + _WORDS_AT_ONCE, first : first + step]
                words = batch.words[here]
                parts = word_vectors.take(words, axis=0)
                if has_unknown:
                    parts[words < 0] = 0
                # FCT is trained on phrases of two words or more, so a lone word keeps its own vector.
                if weigh and length > 1:
                    parts *= weigh(here)
                total = parts.sum(axis=0) if total is None else total + parts.sum(axis=0)
            out[texts[first : first + step]] = total


def _group_templates() -> list[list[int]]:
    """Templates that look at the same clusters. Those that look at none form one group."""
    groups: dict[frozenset[str], list[int]] = {}
    for number, template in enumerate(TEMPLATES):
        clusters = frozenset(part for part in template if part.startswith("cluster"))
        groups.setdefault(clusters, []).append(number)
    return list(groups.values())


_GROUPS = _group_templates()
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
# Below this many words, finding what they share costs more than it saves.
_FEWEST_WORDS_SHARING = 32


def fct_weigher(tensors: Tensors, phrases: Phrases) -> Weigher:
    """Each word's bias plus the weights of its features.

    A word has 28 features, but many words of a batch agree on all those of a group. Summing each such
    combination once leaves a word 8 rows to add.
    """
    if not len(tensors["feature_keys"]):
        return lambda _: tensors["bias"]
    keys = feature_keys(phrases, tensors["clusters"])
    if len(keys) < _FEWEST_WORDS_SHARING:
        weights = tensors["bias"] + _feature_sums(tensors, keys)
        return lambda positions: weights.take(positions, axis=0)
    tables, lone_rows = [], []
    for group in _GROUPS:
        examples, combinations = _distinct_rows(keys[:, group])
        distinct = keys[examples[:, None], group]
        if len(group) > 1:
            tables.append((_feature_sums(tensors, distinct), combinations))
        else:
            lone_rows.append(_rows(tensors, distinct)[0, combinations])
    (first_table, first_combinations), *others = tables
    first_table += tensors["bias"]

    def weigh(positions: Positions) -> Floats:
        weights: Floats = first_table.take(first_combinations[positions], axis=0)
        for table, combinations in others:
            weights += table.take(combinations[positions], axis=0)
        for rows in lone_rows:
            weights += _feature_weights(tensors, rows[positions])
        return weights

    return weigh


def _distinct_rows(keys: NDArray[np.int64]) -> tuple[Positions, Positions]:
    """One position for each distinct row, and each row's place among those."""
    # Sorting by a hash brings equal rows together. A collision could only list a row twice.
    hashes = np.zeros(len(keys), np.int64)
    for column in keys.T:
        hashes = hashes * _HASH_MULTIPLIER + column
    order = hashes.argsort()
    is_new = np.zeros(len(keys), bool)
    is_new[0] = True
    for column in keys.T:
        ordered = column.take(order)
        is_new[1:] |= ordered[1:] != ordered[:-1]
    places = np.empty(len(keys), np.intp)
    places[order] = is_new.cumsum() - 1
    return order[is_new], places


def _rows(tensors: Tensors, keys: NDArray[np.int64]) -> NDArray[np.int32]:
    """[templates, words] rows of `feature_weights`, from one search."""
    return feature_rows(keys.T.reshape(-1, 1), tensors["feature_keys"]).reshape(keys.T.shape)


def _feature_sums(tensors: Tensors, keys: NDArray[np.int64]) -> Floats:
    rows = _rows(tensors, keys)
    sums = np.empty((len(keys), len(tensors["bias"])), np.float32)
    step = max(2 * _WORDS_AT_ONCE // len(rows), 1)
    for start in range(0, len(keys), step):
        _feature_weights(tensors, rows[:, start : start + step]).sum(axis=0, out=sums[start : start + step])
    return sums


def _feature_weights(tensors: Tensors, rows: NDArray[np.int32]) -> Floats:
    weights: Floats = tensors["feature_weights"].take(rows, axis=0)
    weights[rows == ABSENT] = 0
    return weights
