"""Tree-FCT: one weight for each word of a text, which is taken as one phrase."""

from typing import Any

import numpy as np

from phrasemill.model.composition import add_rows
from phrasemill.model.kinds.additive import Additive, Parts, Shapes
from phrasemill.model.queries import Batch
from phrasemill.model.tagger import Tagger
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import Phrases
from phrasemill.text.tree_features import FREQUENCY_BANDS, Memberships, TreeFeatures
from phrasemill.text.vocabulary import Vocabulary

# So many words' features stay in the processor's cache.
_WORDS_AT_ONCE = 4096


class TreeWeights:
    def __init__(self, tensors: Tensors) -> None:
        clusters, bands, count = (
            tensors["clusters"],
            tensors["frequency_bands"],
            int(tensors["cluster_count"][0]),
        )
        self.features = TreeFeatures(clusters, bands, count)
        self.table: Floats = tensors["tree_weights"]
        in_range = (
            min(clusters.min(), bands.min()) >= 0 and clusters.max() < count and bands.max() < FREQUENCY_BANDS
        )
        if not in_range or self.table.shape != (self.features.count,):
            raise ValueError("tree_weights does not fit the clusters and frequency bands")

    def of(self, phrases: Phrases) -> Floats:
        """The softmax of the words' feature sums, scaled so that a phrase's known words average 1."""
        members, sums = Memberships.of(phrases), np.empty(len(phrases.words), np.float32)
        for start in range(0, len(sums), _WORDS_AT_ONCE):
            part = slice(start, start + _WORDS_AT_ONCE)
            rows = self.features.rows(
                phrases.words, phrases.tags, Memberships(*(own[part] for own in members))
            )
            sums[part] = self.table.take(rows).sum(axis=0)
        known, lengths = phrases.words >= 0, np.diff(phrases.offsets)
        masses = np.exp(sums, dtype=np.float64) * known
        phrase = np.repeat(np.arange(len(lengths)), lengths)
        counts, totals = np.bincount(phrase, known), np.bincount(phrase, masses)
        return np.asarray(masses * (counts / np.maximum(totals, 1e-300))[phrase], np.float32)


class TreeFct(Additive):
    kind = "tree-fct"
    description = "A phrase's vector is a sum of its words' vectors, each with one learned weight."
    is_plain_sum = False
    unlike_model2vec = "a word's weight depends on the words around it, and model2vec gives each one row"

    def __init__(self, tensors: Tensors, vocabulary: Vocabulary, *rest: Any) -> None:
        super().__init__(tensors, vocabulary, *rest)
        self._tagger, self._weights = Tagger(vocabulary, clauses=True), TreeWeights(tensors)

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        each_word = ("int32", (words,))
        return {"clusters": each_word, "frequency_bands": each_word, "cluster_count": ("int32", (1,))}

    @staticmethod
    def check(tensors: Tensors, vocabulary: Vocabulary) -> None:
        TreeWeights(tensors)

    def compose(self, batch: Batch, out: Floats) -> None:
        weights = self._weights.of(self._tagger.tag(batch))
        add_rows(self.tensors["input"], batch.words, batch.offsets, out, weights)

    def weighted(self, batch: Batch, vectors: Floats) -> Parts:
        tree, tagged, known, parts = self._weights, self._tagger.tag(batch), batch.words >= 0, vectors.copy()
        parts[known] *= tree.of(tagged)[known, None]
        rows = tree.features.rows(tagged.words, tagged.tags, Memberships.of(tagged)).T.tolist()
        features = {
            word: [
                (tree.features.describe(template, row), float(tree.table[row]))
                for template, row in enumerate(rows[word])
            ]
            for word in np.flatnonzero(known).tolist()
        }
        return Parts(parts, features, tagged)
