"""The recursive network that FCT is compared with."""

from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.model.tensors import Floats
from phrasemill.records.rows import Row
from phrasemill.text.features import TAGS, Phrases
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.tuning import Tuned

MOST_MATRICES = 60

_MATRIX_NOISE = 0.001
# Of the identity that each child starts with. At Socher's 0.5, unit vectors give a nearly flat softmax, and
# SGD sharpens it along the few commonest directions, which drown the words themselves.
GAIN = 4
# The gain applies again at each join, so in a longer phrase the last words would drown the first.
_GAIN_BEYOND_BIGRAMS = 0.5


class RnnComposer(Composer):
    """Socher et al. (2013): a matrix for each common pair of tags, and one that the other pairs share.

    Longer phrases branch to the right, and a joined part takes the tag of its last word.
    """

    def __init__(
        self, vectors: Floats, phrases: Phrases, in_training: NDArray[np.bool_], seed: int, gain: float = GAIN
    ) -> None:
        lengths, dimension = np.diff(phrases.offsets), vectors.shape[1]
        lasts = np.repeat(phrases.offsets[1:] - 1, lengths)
        pairs = phrases.tags.astype(np.int64) * len(TAGS) + phrases.tags[lasts]
        joins = np.repeat(in_training, lengths) & (np.arange(len(pairs)) != lasts)
        counts = np.bincount(pairs[joins], minlength=len(TAGS) ** 2)
        common = np.argsort(-counts, kind="stable")[: min(MOST_MATRICES - 1, np.count_nonzero(counts))]
        matrix_of = np.full(len(counts), len(common), np.int32)
        matrix_of[common] = np.arange(len(common))

        shape = (len(common) + 1, 2 * dimension + 1, dimension)
        matrices = _MATRIX_NOISE * np.random.default_rng(seed).standard_normal(shape, np.float32)
        matrices[:, :-1] += gain * np.tile(np.eye(dimension, dtype=np.float32), (2, 1))
        matrices[:, -1] = 0
        rows = matrix_of[pairs].reshape(-1, 1)
        super().__init__(vectors, torch.from_numpy(matrices).flatten(end_dim=1), phrases, rows)
        self.method = dimension

    def compose(self, vectors: Tensor, rows: Tensor) -> Tensor:
        """tanh(W [left; right] + c)"""
        matrices, state = self.weights.unflatten(0, (-1, 2 * self.dimension + 1)), vectors[-1]
        for i in reversed(range(len(vectors) - 1)):
            matrix = matrices[rows[i, 0]]
            state = torch.tanh(torch.cat([vectors[i], state]) @ matrix[:-1] + matrix[-1])
        return state


def fit(experiment: Experiment, row: Row) -> Tuned:
    task, seed = experiment.task, experiment.setup.seed
    gain = GAIN if task.is_bigram_to_word else _GAIN_BEYOND_BIGRAMS
    return experiment.train(
        row, partial(RnnComposer, experiment.unit_vectors(row), task.phrases, task.in_training, seed, gain)
    )
