"""FCT: each word's features give it a weight for each dimension (Yu & Dredze 2015, Eq. 1)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.composition import WORDS_AT_ONCE, Positions, Weigher, compose
from phrasemill.model.kinds.additive import Additive, Parts, Shapes, along
from phrasemill.model.queries import Batch
from phrasemill.model.tagger import Tagger
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import ABSENT, TEMPLATES, Phrases, describe_feature, feature_keys, feature_rows
from phrasemill.text.vocabulary import Vocabulary


class Fct(Additive):
    kind = "fct"
    description = "A phrase's vector is a sum of its words' vectors, with learned weights."
    is_plain_sum = False
    weighs_dimensions = True
    unlike_model2vec = "a word's weight depends on the words around it, and model2vec gives each one row"

    def __init__(self, tensors: Tensors, vocabulary: Vocabulary, *rest: Any) -> None:
        super().__init__(tensors, vocabulary, *rest)
        self._tagger = Tagger(vocabulary)

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        features = tensors["feature_keys"].size
        return {
            "bias": ("float32", (dimension,)),
            "feature_keys": ("int64", (features,)),
            "feature_weights": ("float32", (features, dimension)),
            "clusters": ("int32", (words,)),
        }

    @staticmethod
    def check(tensors: Tensors, vocabulary: Vocabulary) -> None:
        if (np.diff(tensors["feature_keys"]) <= 0).any():
            raise ValueError("feature_keys is not sorted")

    def compose(self, batch: Batch, out: Floats) -> None:
        compose(self.tensors["input"], batch, weigher(self.tensors, self._tagger.tag(batch)), out)

    def weighted(self, batch: Batch, vectors: Floats) -> Parts:
        return self._parts_of(self._tagger.tag(batch), vectors)

    def _parts_of(self, tagged: Phrases, vectors: Floats) -> Parts:
        tensors, parts, features = self.tensors, vectors.copy(), {}
        keys = feature_keys(tagged, tensors["clusters"])
        rows = feature_rows(keys, tensors["feature_keys"])
        for word in np.flatnonzero(tagged.words >= 0).tolist():
            present = rows[word] != ABSENT
            names = ["bias", *(describe_feature(int(key), self.vocabulary) for key in keys[word, present])]
            terms = np.vstack([tensors["bias"], tensors["feature_weights"][rows[word, present]]])
            terms *= vectors[word]
            parts[word] = terms.sum(axis=0)
            features[word] = [
                (name, along(term, vectors[word])) for name, term in zip(names, terms, strict=True)
            ]
        return Parts(parts, features, tagged)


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


def weigher(tensors: Tensors, phrases: Phrases) -> Weigher:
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
    step = max(2 * WORDS_AT_ONCE // len(rows), 1)
    for start in range(0, len(keys), step):
        _feature_weights(tensors, rows[:, start : start + step]).sum(axis=0, out=sums[start : start + step])
    return sums


def _feature_weights(tensors: Tensors, rows: NDArray[np.int32]) -> Floats:
    weights: Floats = tensors["feature_weights"].take(rows, axis=0)
    weights[rows == ABSENT] = 0
    return weights
