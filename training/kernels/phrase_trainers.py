"""FCT's compiled steps, as the training loop takes them."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from phrasemill.training.batches.phrases import PhraseBatch, PhraseExamples, phrase_examples
from phrasemill.training.kernels.phrase_step import train_contrastively, train_phrases
from phrasemill.training.kernels.tables import pad_in_place
from phrasemill.training.loop import Outcome, decayed
from phrasemill.training.trainers import Trainer

if TYPE_CHECKING:
    from phrasemill.training.models.fct import Fct, HierarchicalFct


class CompiledFctTrainer(Trainer):
    model: "Fct"

    def __init__(self, model: "Fct") -> None:
        super().__init__(model)
        own = model.composition
        self._tables = [*map(pad_in_place, (model.input, model.output, own.feature_weights, own.bias))]
        self._tied_dimensions = model.input.shape[1] * own.has_one_scale

    def examples(self, table: pa.Table, rng: np.random.Generator) -> PhraseExamples:
        return phrase_examples(table, self.model.clusters.numpy(), self.model.feature_keys, rng)

    def step(self, examples: PhraseExamples, part: slice, progress: float) -> Outcome:
        batch = examples.batch(part, self.model.noise, self.model.negatives)
        loss, steps = self.learn(batch, decayed(self.model.settings.learning_rate, progress))
        return Outcome(loss, len(batch.candidates), steps)

    def learn(self, batch: PhraseBatch, rate: float) -> tuple[float, int]:
        """The loss, and the number of steps that were finite."""
        return train_contrastively(self._tables, self._tied_dimensions, batch, rate, rate)


class CompiledHierarchicalTrainer(CompiledFctTrainer):
    model: "HierarchicalFct"

    def learn(self, batch: PhraseBatch, rate: float) -> tuple[float, int]:
        inputs, outputs, weights, bias = self._tables
        nodes, labels, offsets = self.model.tree.paths(batch.candidates[:, 0])
        phrases, paths = (batch.words, batch.features, batch.word_offsets), offsets[batch.context_offsets]
        return train_phrases(
            inputs,
            outputs,
            weights,
            bias,
            self._tied_dimensions,
            *phrases,
            nodes,
            paths,
            0,
            labels,
            rate,
            rate,
        )
