"""What the models that train on pairs have in common: their tables, objectives and compiled step."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import Phrases
from phrasemill.training.kernels.products import aligned_zeros
from phrasemill.training.kernels.tables import padded_parameter, padded_rows
from phrasemill.training.loop import Outcome
from phrasemill.training.supervised.compiled_step import WEIGHTED, Tables, encode_items, train_pairs
from phrasemill.training.supervised.examples import Items, PairBatch

_NO_LABELS = np.empty((0, 0), np.float32)


class Composer(nn.Module, ABC):
    """Gives each item a vector. A lone word keeps its own, as it does in a saved model."""

    method = WEIGHTED
    kind: str
    weight_gain = 1.0  # the weights' rate over the word vectors'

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

    def tensors(self) -> Tensors:
        """What a saved model of its `kind` holds."""
        raise NotImplementedError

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
            rate * tunes_weights * self.weight_gain,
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
