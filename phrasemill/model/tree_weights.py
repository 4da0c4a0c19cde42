"""Tree-FCT's weights for the words of a text, which is taken as one phrase."""

import numpy as np

from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import Phrases
from phrasemill.text.tree_features import FREQUENCY_BANDS, Memberships, TreeFeatures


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
        rows = self.features.rows(phrases.words, phrases.tags, Memberships.of(phrases))
        known, lengths = phrases.words >= 0, np.diff(phrases.offsets)
        masses = np.exp(self.table[rows].sum(axis=0), dtype=np.float64) * known
        phrase = np.repeat(np.arange(len(lengths)), lengths)
        counts, totals = np.bincount(phrase, known), np.bincount(phrase, masses)
        return np.asarray(masses * (counts / np.maximum(totals, 1e-300))[phrase], np.float32)
