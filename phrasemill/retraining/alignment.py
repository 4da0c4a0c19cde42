"""Turning a model into a base release's space, and measuring how well it then serves the base's index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from phrasemill.model.model import Model, encode_listed
from phrasemill.model.pieces import is_whole_word
from phrasemill.model.search import ranked, scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.records.models import MODELS, ModelRecord
from phrasemill.retraining.record import Alignment

NEIGHBOURS = 10
_WORDS, _PHRASES = 10_000, 2_500
# Every tenth of so many of the commonest is kept out of the fit, and measures it.
_TESTED_WORDS, _TESTED_PHRASES, _STRIDE = 4_000, 1_000, 10
# With fewer terms than dimensions, this keeps the other directions from turning at random.
_STILLNESS = 1e-4


@dataclass(frozen=True)
class Terms:
    """Frequent terms, commonest first, as lower-cased tokens joined by spaces."""

    words: Sequence[str]
    phrases: Sequence[str]

    @property
    def keys(self) -> list[str]:
        return [*self.words, *self.phrases]

    def vectors(self, model: Model) -> Floats:
        return scale_to_unit(encode_listed(model, self.keys))


def shared_terms(old: Model, new: Model) -> Terms:
    """The frequent terms of the old model that the new one can encode."""

    def frequent(keys: Sequence[str], counts: Sequence[int], most: int) -> list[str]:
        common = (
            key
            for key, count in zip(keys, counts, strict=True)
            if count >= least and (count or is_whole_word(key))
        )
        return [*islice((key for key in common if all(map(known.__contains__, key.split(" ")))), most)]

    known, least = new.vocabulary.index, MODELS.get(old.name, ModelRecord).least_count
    return Terms(
        frequent(old.vocabulary.words, old.vocabulary.counts.tolist(), _WORDS),
        frequent(old.inventory.phrases, old.inventory.counts, _PHRASES),
    )


def rotation_onto(target: Floats, source: Floats) -> Floats:
    """Orthogonal Procrustes: the turn that brings `source` nearest to `target`, and changes no cosine."""
    products = source.T.astype(np.float64) @ target + _STILLNESS * np.eye(source.shape[1], target.shape[1])
    left, _, right = np.linalg.svd(products, full_matrices=False)
    rotation: Floats = (left @ right).astype(np.float32)
    return rotation


def _neighbours(queries: Floats, index: Floats, own_rows: Sequence[int]) -> list[set[int]]:
    """A term is not its own neighbour."""
    return [
        set(islice((row for row, _ in ranked(scores) if row != own), NEIGHBOURS))
        for scores, own in zip(score_rows(queries, index), own_rows, strict=True)
    ]


def align(model: Model, base: Model, base_name: str) -> tuple[Floats, Alignment] | None:
    """The rotation for the model's composed vectors. None if the two share too few frequent terms."""
    terms = shared_terms(base, model)
    if len(terms.words) < _STRIDE:
        return None
    # Rows that the corpus lacks never move, and would flatter the overlap.
    seen = max(int(np.count_nonzero(base.vocabulary.counts)), _STRIDE)
    words = np.arange(len(terms.words))[_STRIDE - 1 : min(seen, _TESTED_WORDS) : _STRIDE]
    phrases = len(terms.words) + np.arange(len(terms.phrases))[_STRIDE - 1 : _TESTED_PHRASES : _STRIDE]
    tested, keys = np.concatenate([words, phrases]), terms.keys
    old, new = terms.vectors(base), terms.vectors(model)
    rotation = rotation_onto(np.delete(old, tested, axis=0), np.delete(new, tested, axis=0))

    index = scale_to_unit(np.concatenate([base.word_vectors, encode_listed(base, base.inventory.phrases)]))
    rows = {key: row for row, key in enumerate([*base.vocabulary.words, *base.inventory.phrases])}
    own_rows = [rows[keys[term]] for term in tested]
    wanted, found = (_neighbours(side, index, own_rows) for side in (old[tested], new[tested] @ rotation))
    shares = np.array([len(first & second) / len(first) for first, second in zip(wanted, found, strict=True)])
    return rotation, Alignment(
        base=base_name,
        overlap=round(shares.mean(), 4),
        word_overlap=round(shares[: len(words)].mean(), 4),
        phrase_overlap=round(shares[len(words) :].mean(), 4) if len(phrases) else None,
        terms=len(tested),
    )
