"""FCT (Yu & Dredze, 2015) under the language-model objective: a phrase predicts the words around it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.datasets.manifests import Dataset
from phrasemill.datasets.phrase_table import table_phrases
from phrasemill.model.folder import SavedModel
from phrasemill.model.tensors import Floats
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.text.features import ABSENT, Integers, feature_keys
from phrasemill.training.batches.phrases import (
    PHRASE_COLUMNS,
    PhraseBatch,
    PhraseExamples,
    phrase_examples,
    training_rows,
)
from phrasemill.training.kernels.phrase_step import train_contrastively, train_phrases
from phrasemill.training.kernels.tables import RowAdagrad, padded_parameter, padded_rows
from phrasemill.training.loop import Outcome, decayed, step_blocks
from phrasemill.training.models.huffman import huffman_tree
from phrasemill.training.sampling import NoiseSampler

_PHRASES_PER_CALL = 2048
# AdaGrad damps the frequent rows; at this multiple of the rate it learns as fast as SGD.
_ADAGRAD_GAIN = 3


class Fct(nn.Module):
    """Untrained, every weight is 1 and it equals SUM."""

    columns: Sequence[str] = PHRASE_COLUMNS
    rate_setting = "fct.learning_rate"
    has_one_scale = False
    output_name = "output"  # in the saved model

    def __init__(
        self,
        start: SavedModel,
        clusters: Integers,
        phrases: Dataset,
        settings: FctSettings,
        training: TrainingSettings,
    ) -> None:
        super().__init__()
        self.settings, self.clusters, self.noise = settings, clusters, NoiseSampler(start.vocabulary)
        self._negatives = settings.negatives
        self.feature_keys = self.features_of(phrases)
        self.input = padded_parameter(torch.tensor(start.tensors["input"]), training.device)
        self.output = padded_parameter(self.first_outputs(start), training.device)
        dimension = self.input.shape[1]
        self.feature_weights = padded_parameter(
            torch.zeros(1).expand(len(self.feature_keys), dimension), training.device
        )
        self.bias = padded_parameter(torch.ones(1, dimension), training.device)

        self._compiled = step_blocks(training) == 1
        self.examples_per_call = _PHRASES_PER_CALL if self._compiled else step_blocks(training)
        # Accumulators start at 1, so that a first small gradient does not move a trained vector far.
        self._adagrad = [RowAdagrad(table, 1.0) for table in self.parameters()]

    def first_outputs(self, start: SavedModel) -> Tensor:
        return torch.tensor(start.tensors["output"])

    def features_of(self, phrases: Dataset) -> NDArray[np.int64]:
        """The sorted keys of every feature in the training phrases."""
        seen = np.empty(0, np.int64)
        for table in phrases.tables(self.columns):
            keys = feature_keys(table_phrases(training_rows(table)), self.clusters)
            seen = np.union1d(seen, pa.array(keys.ravel(order="K")).unique().to_numpy())
        return seen.compress(seen != ABSENT)

    def word_weights(self, features: Tensor) -> Tensor:
        """Eq. 2: λ = b + Σ α over a word's active features. [words, templates] -> [words, dimension]"""
        active = features != ABSENT
        # Not `embedding_bag`, which would copy the whole padded table.
        alphas = functional.embedding(features[active], self.feature_weights, sparse=True)
        return self.bias.repeat(len(features), 1).index_add(0, active.nonzero()[:, 0], alphas)

    def predictors(self, batch: PhraseBatch) -> Tensor:
        """Eq. 1: each context word's phrase vector. [contexts, dimension]"""
        parts = batch.words, batch.features, batch.word_offsets, batch.context_offsets
        words, features, word_offsets, context_offsets = (self._indices(part) for part in parts)
        known, phrase_of_word = words >= 0, torch.repeat_interleave(word_offsets.diff())
        weighted = self.word_weights(features[known]) * functional.embedding(
            words[known], self.input, sparse=True
        )
        phrases = weighted.new_zeros(len(word_offsets) - 1, weighted.shape[1])
        phrases = phrases.index_add(0, phrase_of_word[known], weighted)
        return phrases.repeat_interleave(context_offsets.diff(), dim=0)

    def _indices(self, array: Integers) -> Tensor:
        return torch.from_numpy(array).to(self.input.device).long()

    def loss(self, batch: PhraseBatch) -> Tensor:
        """The paper's NCE: a softmax over each context word and its noise. `step` follows its gradient."""
        outputs = functional.embedding(self._indices(batch.candidates), self.output, sparse=True)
        scores = (outputs @ self.predictors(batch)[..., None]).squeeze(-1)
        return -scores.log_softmax(dim=1)[:, 0].sum()

    def examples(self, table: pa.Table, rng: np.random.Generator) -> PhraseExamples:
        return phrase_examples(table, self.clusters, self.feature_keys, rng)

    def step(self, examples: PhraseExamples, part: slice, progress: float) -> Outcome:
        batch = examples.batch(part, self.noise, self._negatives)
        return self.learn(batch, decayed(self.settings.learning_rate, progress))

    def learn(self, batch: PhraseBatch, rate: float) -> Outcome:
        if self._compiled:
            tables = [padded_rows(table) for table in self.parameters()]
            loss_sum, steps = self._compiled_step(
                tables, self.input.shape[1] * self.has_one_scale, batch, rate
            )
            return Outcome(loss_sum, len(batch.candidates), steps)
        loss = self.loss(batch)
        gradients = torch.autograd.grad(-loss, list(self.parameters()), allow_unused=True)
        for adagrad, gradient in zip(self._adagrad, gradients, strict=True):
            if gradient is not None:
                rows = gradient if gradient.is_sparse else gradient.to_sparse(1)
                adagrad.ascend(rows._indices()[0], rows._values(), _ADAGRAD_GAIN * rate)
        return Outcome(loss.item(), len(batch.candidates), int(loss.isfinite()))

    def _compiled_step(
        self, tables: list[Floats], tied: int, batch: PhraseBatch, rate: float
    ) -> tuple[float, int]:
        return train_contrastively(tables, tied, batch, rate, rate)


class ScaledSum(Fct):
    """FCT's baseline: the same training, with one learned scale in place of the features."""

    has_one_scale = True

    def features_of(self, phrases: Dataset) -> NDArray[np.int64]:
        return np.empty(0, np.int64)

    def word_weights(self, features: Tensor) -> Tensor:
        return self.bias.mean()


class HierarchicalFct(Fct):
    """The hierarchical softmax in place of NCE. `output` holds the tree's inner nodes, which start at 0."""

    output_name = "tree_nodes"

    def __init__(
        self,
        start: SavedModel,
        clusters: Integers,
        phrases: Dataset,
        settings: FctSettings,
        training: TrainingSettings,
    ) -> None:
        super().__init__(start, clusters, phrases, settings, training)
        self.tree, self._negatives = huffman_tree(start.vocabulary.counts), 0

    def first_outputs(self, start: SavedModel) -> Tensor:
        return torch.zeros(
            int(np.count_nonzero(start.vocabulary.counts)) - 1, start.tensors["input"].shape[1]
        )

    def loss(self, batch: PhraseBatch) -> Tensor:
        """Minus the log of each context word's chance: a product of sigmoids along its path."""
        nodes, labels, offsets = self.tree.paths(batch.candidates[:, 0])
        predictors = self.predictors(batch).repeat_interleave(self._indices(offsets).diff(), dim=0)
        scores = (functional.embedding(self._indices(nodes), self.output, sparse=True) * predictors).sum(
            dim=1
        )
        return functional.binary_cross_entropy_with_logits(scores, scores.new_tensor(labels), reduction="sum")

    def _compiled_step(
        self, tables: list[Floats], tied: int, batch: PhraseBatch, rate: float
    ) -> tuple[float, int]:
        inputs, outputs, weights, bias = tables
        nodes, labels, offsets = self.tree.paths(batch.candidates[:, 0])
        phrases = batch.words, batch.features, batch.word_offsets
        return train_phrases(
            inputs,
            outputs,
            weights,
            bias,
            tied,
            *phrases,
            nodes,
            offsets[batch.context_offsets],
            0,
            labels,
            rate,
            rate,
        )


class HierarchicalSum(ScaledSum, HierarchicalFct):
    """The baseline under the hierarchical softmax."""
