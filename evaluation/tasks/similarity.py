"""Rated pairs: the cosine of the two texts against people's rating."""

from collections.abc import Sequence

import numpy as np

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import Item, in_split
from phrasemill.evaluation.scores import Policy
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tasks.method import Encoder, Measure, Method, Outcome, encode_distinct
from phrasemill.model.search import scale_to_unit

_PAIRS_AT_ONCE = 4096


def pair_cosines(encoder: Encoder, pairs: Sequence[Item]) -> Floats:
    vectors, positions = encode_distinct(encoder, pairs)
    parts = (
        scale_to_unit(vectors[own]) for own in np.array_split(positions, len(pairs) // _PAIRS_AT_ONCE + 1)
    )
    cosines = np.concatenate(
        [np.einsum("id,id->i", part[:, 0], part[:, 1], dtype=np.float64) for part in parts]
    )
    # Pairs of equal texts must tie in rank, whatever float32 made of their lengths.
    return np.where(cosines > 1 - 1e-6, 1.0, cosines)


def _predict(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome:
    pairs = in_split(items, split)
    return Outcome(pair_cosines(encoder, pairs), np.array([pair.rating for pair in pairs], np.float64))


_SPEARMAN, _PEARSON = Measure("Spearman", statistics.spearman), Measure("Pearson", statistics.pearson)
_COSINE_0 = Policy("cos 0", "a pair with a word that has no vector stays in, with cosine 0")
SKIPPED = Policy("skipped", "a word with no vector adds nothing, and a text of nothing else has cosine 0")
WORD_SPEARMAN, WORD_PEARSON = Method(_predict, _SPEARMAN, _COSINE_0), Method(_predict, _PEARSON, _COSINE_0)
TEXT_SPEARMAN, TEXT_PEARSON = Method(_predict, _SPEARMAN, SKIPPED), Method(_predict, _PEARSON, SKIPPED)
