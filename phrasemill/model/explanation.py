"""Why a phrase has the vector that it has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from phrasemill.model.folder import SavedModel
from phrasemill.model.spelling import spelt_vectors
from phrasemill.model.tensors import Floats
from phrasemill.model.tree_weights import TreeWeights
from phrasemill.text.features import (
    ABSENT,
    TAGS,
    Integers,
    Phrases,
    describe_feature,
    feature_keys,
    feature_rows,
)
from phrasemill.text.tree_features import Memberships


@dataclass(frozen=True)
class WordWeight:
    """One token's part in a phrase's vector."""

    token: str
    known: bool
    weight: float
    """How many times its own vector the word adds: 1 in a plain sum, 0 if it has no vector."""
    share: float
    """How much of the phrase's vector comes from the word. Shares sum to 1."""
    tag: str | None
    is_head: bool | None
    features: dict[str, float]
    """Largest first: each one's part of `weight` in FCT, and of its logarithm in Tree-FCT."""


def explain(
    saved: SavedModel, tokens: Sequence[str], words: Integers, tagged: Phrases | None
) -> list[WordWeight]:
    """`tagged` is None where the words are simply summed."""
    tensors, known = saved.tensors, words >= 0
    vectors = tensors["input"][words] * known[:, None]
    vectors[~known] = spelt_vectors(tensors, [*compress(tokens, ~known)])
    parts = vectors.copy()
    effects: list[dict[str, float]] = [{} for _ in vectors]
    if tagged is not None and saved.kind == "tree-fct":
        tree = TreeWeights(tensors)
        parts[known] *= tree.of(tagged)[known, None]
        rows = tree.features.rows(tagged.words, tagged.tags, Memberships.of(tagged)).T.tolist()
        for word in np.flatnonzero(known):
            effects[word] = _largest_first(
                (tree.features.describe(template, row), float(tree.table[row]))
                for template, row in enumerate(rows[word])
            )
    elif tagged is not None:
        keys = feature_keys(tagged, tensors["clusters"])
        rows = feature_rows(keys, tensors["feature_keys"])
        for word in np.flatnonzero(known):
            present = rows[word] != ABSENT
            names = ["bias", *(describe_feature(int(key), saved.vocabulary) for key in keys[word, present])]
            terms = np.vstack([tensors["bias"], tensors["feature_weights"][rows[word, present]]])
            terms *= vectors[word]
            parts[word] = terms.sum(axis=0)
            found = [(name, _along(term, vectors[word])) for name, term in zip(names, terms, strict=True)]
            effects[word] = _largest_first(found)
    whole = parts.sum(axis=0)
    return [
        WordWeight(
            token=token,
            known=bool(known[word]),
            weight=_along(parts[word], vectors[word]),
            share=_along(parts[word], whole),
            tag=TAGS[tagged.tags[word]] if tagged else None,
            is_head=bool(tagged.heads[0] == word) if tagged else None,
            features=effects[word],
        )
        for word, token in enumerate(tokens)
    ]


def _largest_first(effects: Iterable[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(effects, key=lambda effect: -abs(effect[1])))


def _along(part: Floats, whole: Floats) -> float:
    """The multiple of `whole` that is nearest to `part`. Being linear, it splits a sum into its terms."""
    length = float(whole @ whole)
    return float(part @ whole) / length + 0.0 if length else 0.0
