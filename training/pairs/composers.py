"""The composition models of task-specific training: FCT, with SUM and Weighted SUM as cases, and the RNN."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import ABSENT, TAGS, Integers, Phrases, feature_keys, feature_rows
from phrasemill.training.kernels.products import aligned_zeros
from phrasemill.training.kernels.tables import padded_parameter, padded_rows
from phrasemill.training.loop import Outcome
from phrasemill.training.pairs.compiled_step import WEIGHTED, Tables, encode_items, train_pairs
from phrasemill.training.pairs.examples import Items, PairBatch
from phrasemill.training.saving import as_array

MOST_MATRICES = 60

_MATRIX_NOISE = 0.001
_NO_LABELS = np.empty((0, 0), np.float32)


class Composer(nn.Module, ABC):
    """Gives each item a vector. A lone word keeps its own, as it does in a saved model."""

    method = WEIGHTED

    def __init__(self, vectors: Floats, weights: Tensor, phrases: Phrases, rows: NDArray[np.int32]) -> None:
        super().__init__()
        self.dimension = vectors.shape[1]
        self.input = padded_parameter(torch.from_numpy(np.require(vectors, requirements="W")), "cpu")
        self.weights = padded_parameter(weights, "cpu")
        self.bias = padded_parameter(torch.ones(1, self.dimension), "cpu")
        self.offset = nn.Parameter(torch.zeros(1))
        self._phrases = (phrases.words.astype(np.int32), rows, phrases.offsets.astype(np.int64))
        self._longest = int(np.diff(phrases.offsets).max(initial=1))

    @abstractmethod
    def compose(self, vectors: Tensor, rows: Tensor) -> Tensor:
        """From a phrase's word vectors [words, dimension] and each word's rows of `weights`."""

    def vector(self, item: int) -> Tensor:
        table = functional.pad(self.input, (0, 0, 0, 1))  # code -1 finds zeros
        if item < len(self.input):
            return table[item]
        words, rows, offsets = self._phrases
        own = slice(*offsets[item - len(self.input) :][:2])
        return self.compose(table[words[own].tolist()], torch.from_numpy(rows[own]).long())

    def loss(self, batch: PairBatch) -> Tensor:
        """The task-specific objectives, written for reading. `learn` follows this gradient."""
        vectors = torch.stack(
            [torch.stack([self.vector(item) for item in row]) for row in batch.items.tolist()]
        )
        scores = (vectors[:, :1] * vectors[:, 1:]).sum(dim=2)  # [examples, candidates]
        if batch.labels is None:
            return -scores.log_softmax(dim=1)[:, 0].sum()
        known, labels = torch.from_numpy(batch.items[:, 1:] >= 0), torch.from_numpy(batch.labels)
        return functional.binary_cross_entropy_with_logits(
            scores[known] + self.offset, labels[known], reduction="sum"
        )

    def tables(self) -> Tables:
        return padded_rows(self.input), padded_rows(self.weights), padded_rows(self.bias)

    def learn(
        self, batch: PairBatch, rate: float, tunes_words: bool = True, tunes_weights: bool = True
    ) -> Outcome:
        loss, steps = train_pairs(
            self.tables(),
            self.method,
            self._phrases,
            self._longest,
            batch.items,
            _NO_LABELS if batch.labels is None else batch.labels,
            self.offset.detach().numpy(),
            rate * tunes_words,
            rate * tunes_weights,
            rate,
        )
        return Outcome(loss, len(batch.items), steps)

    def encode(self, items: Items) -> Floats:
        tables = self.tables()
        kept, vectors, encoded = (
            aligned_zeros(rows, tables[0].shape[1]) for rows in (self._longest, self._longest, len(items))
        )
        encode_items(tables, self.method, self._phrases, np.array(items, np.int32), 0, kept, vectors, encoded)
        return encoded[:, : self.dimension]


class FeatureIndex:
    """The features that FCT has weights for, and each word's rows among them."""

    def __init__(
        self,
        phrases: Phrases,
        clusters: Integers,
        in_training: NDArray[np.bool_],
        templates: Sequence[int],
        pretrained: Tensors | None = None,
    ) -> None:
        """`in_training` marks the phrases that supply features. A `pretrained` FCT adds any it knows."""
        self.phrases, self.clusters, self.pretrained = phrases, clusters, pretrained
        keys = feature_keys(phrases, clusters)[:, list(templates)]
        seen = np.unique(keys[np.repeat(in_training, np.diff(phrases.offsets))])
        self.keys = seen[seen != ABSENT]
        if pretrained:
            known = np.intersect1d(np.unique(keys), pretrained["feature_keys"], assume_unique=True)
            self.keys = np.union1d(self.keys, known)
        self.rows = feature_rows(keys, self.keys)


class FctComposer(Composer):
    """Untrained, it equals SUM. Without templates it is Weighted SUM."""

    def __init__(self, vectors: Floats, index: FeatureIndex) -> None:
        zeros = torch.zeros(1).expand(len(index.keys), vectors.shape[1])
        super().__init__(vectors, zeros, index.phrases, index.rows)
        self.index = index
        if index.pretrained:
            _, own, theirs = np.intersect1d(index.keys, index.pretrained["feature_keys"], True, True)
            self.weights.detach().numpy()[own] = index.pretrained["feature_weights"][theirs]
            self.bias.detach().numpy()[0] = index.pretrained["bias"]

    def compose(self, vectors: Tensor, rows: Tensor) -> Tensor:
        """Eq. 1 and 2 of Yu & Dredze (2015)."""
        lambdas = self.bias + torch.stack([self.weights[own[own != ABSENT]].sum(dim=0) for own in rows])
        return (lambdas * vectors).sum(dim=0)

    def tensors(self) -> Tensors:
        """What a saved model of kind `fct` holds: also the pretrained features that the task lacks."""
        keys, weights = self.index.keys, as_array(self.weights)
        if earlier := self.index.pretrained:
            # Of equal keys, `unique` gives the first: ours.
            keys, rows = np.unique(np.concatenate([keys, earlier["feature_keys"]]), return_index=True)
            weights = np.concatenate([weights, earlier["feature_weights"]])[rows]
        return {
            "input": as_array(self.input),
            "bias": as_array(self.bias)[0],
            "feature_keys": keys,
            "feature_weights": weights,
            "clusters": self.index.clusters,
        }


class RnnComposer(Composer):
    """Socher et al. (2013): a matrix for each common pair of tags, and one that the other pairs share.

    Longer phrases branch to the right, and a joined part takes the tag of its last word.
    """

    def __init__(self, vectors: Floats, phrases: Phrases, in_training: NDArray[np.bool_], seed: int) -> None:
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
        matrices[:, :-1] += 0.5 * np.tile(np.eye(dimension, dtype=np.float32), (2, 1))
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
