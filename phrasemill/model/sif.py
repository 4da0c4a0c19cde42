"""Smooth inverse frequency (Arora, Liang and Ma 2017), built into a model's table."""

from dataclasses import replace

import numpy as np

from phrasemill.model.folder import ROTATION, SavedModel
from phrasemill.model.kinds import KINDS
from phrasemill.model.kinds.additive import Additive
from phrasemill.model.moments import row_parts, second_moments
from phrasemill.model.tensors import Floats

_SMOOTHING = 1e-3
_SENTENCE_WORDS = 20
_FOR_UNKNOWN_WORDS = ("spelling_vectors", "ngram_vectors")
_UNCHANGED = ("spelling_keys", "spelling_length", "ngram_buckets", ROTATION)


def with_sif(saved: SavedModel) -> SavedModel:
    """A plain sum of its words, each weighted by its rarity and less the corpus's common direction."""
    counts = saved.vocabulary.counts.astype(np.float64)
    if not counts.any():  # a vector file lists the commonest words first, and Zipf's law gives the rest
        counts = 1 / np.arange(1, len(counts) + 1)
    shares = (counts / counts.sum()).astype(np.float32)
    weighted = saved.tensors["input"] * (_SMOOTHING / (_SMOOTHING + shares))[:, None]
    common = _common_direction(weighted, shares)
    tables = {name: saved.tensors[name].copy() for name in _FOR_UNKNOWN_WORDS if name in saved.tensors}
    tables["input"] = weighted
    for table in tables.values():
        for part in row_parts(table):
            table[part] -= np.outer(table[part] @ common, common)
    return replace(
        saved,
        kind=saved.kind if KINDS[saved.kind].is_plain_sum else Additive.kind,
        tensors=tables | {name: saved.tensors[name] for name in _UNCHANGED if name in saved.tensors},
        info={**saved.info, "sif": {"smoothing": _SMOOTHING}},
    )


def _common_direction(vectors: Floats, shares: Floats) -> Floats:
    """The first singular vector of endless sentences whose words are drawn by their shares."""
    mean = shares @ vectors
    moments = second_moments(vectors, shares) + (_SENTENCE_WORDS - 1) * np.outer(mean, mean)
    return np.asarray(np.linalg.eigh(moments).eigenvectors[:, -1], np.float32)
