"""Tree-FCT under the task-specific objectives."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from phrasemill.model.folder import SavedModel
from phrasemill.model.kinds.tree_fct import TreeWeights
from phrasemill.model.tensors import Tensors
from phrasemill.records.rows import Row
from phrasemill.text.features import Phrases
from phrasemill.text.tree_features import Memberships
from phrasemill.training.saving import as_array
from phrasemill.training.supervised.compiled_step import SCALED
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.tuning import Tuned

_KEPT = ("clusters", "cluster_count", "frequency_bands", "spelling_keys", "spelling_vectors")


class TreeComposer(Composer):
    """Starts as the saved model, with vectors shrunk to about the length 1 that other rows have."""

    method = SCALED
    kind = "tree-fct"

    def __init__(self, start: SavedModel, phrases: Phrases) -> None:
        self._start, vectors, tree = start.tensors, start.tensors["input"], TreeWeights(start.tensors)
        self._scale = np.float32(
            1 / (start.vocabulary.noise_distribution() @ np.linalg.norm(vectors, axis=1))
        )
        rows = tree.features.rows(phrases.words, phrases.tags, Memberships.of(phrases))
        super().__init__(vectors * self._scale, torch.tensor(tree.table)[:, None], phrases, rows.T.copy())
        # A weight scales every dimension, so its gradient is a sum over them. At the full rate, the first
        # epoch undoes what the corpus taught.
        self.weight_gain = 1 / self.dimension

    def compose(self, vectors: Tensor, rows: Tensor) -> Tensor:
        known = vectors.any(dim=1)
        shares = self.weights[rows[known], 0].sum(dim=1).softmax(dim=0)
        return len(shares) * shares @ vectors[known]

    def tensors(self) -> Tensors:
        tensors = {name: self._start[name] for name in _KEPT if name in self._start}
        if "spelling_length" in self._start:
            tensors["spelling_length"] = self._start["spelling_length"] * self._scale
        return {**tensors, "input": as_array(self.input), "tree_weights": as_array(self.weights)[:, 0]}


def fit(experiment: Experiment, row: Row) -> Tuned:
    return experiment.train(row, partial(TreeComposer, experiment.start_of(row), experiment.task.phrases))
