"""What skip-gram, C-BOW and C-PHRASE share: two tables, negative sampling and the steps over blocks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.blocks import Block, Blocks
from phrasemill.training.batches.tensor_step import Weighting, block_gradients
from phrasemill.training.kernels.tables import RowAdagrad, padded_parameter, padded_rows
from phrasemill.training.kernels.weighted_pooling import Weighing
from phrasemill.training.kernels.word_step import train_blocks
from phrasemill.training.loop import Outcome, decayed, step_blocks
from phrasemill.training.sampling import NoiseSampler, Subsampler

BLOCK_WORDS = 16
_BLOCKS_PER_CALL = 2048
_HEAD_START_SHARE = 0.2
# An ordinary word has about this much error. Clipping below it would only hide a rate that is too high.
_UNCLIPPED_ERRORS = 8.0


class WordModel(nn.Module, ABC):
    section: str
    columns: Sequence[str] = ("sentence", "words")
    input_gain = 1.0
    """How much faster SGD moves input vectors than output vectors."""
    largest_step = 0.8
    """SGD clips a word's update where the rate times its errors in one block would come to more."""

    def __init__(
        self, vocabulary: Vocabulary, settings: WordModelSettings, training: TrainingSettings
    ) -> None:
        super().__init__()
        self.settings, self._adagrad_rate = settings, training.adagrad_rate
        self.noise, self.subsampler = NoiseSampler(vocabulary), Subsampler(vocabulary, settings.subsample)
        shape = (len(vocabulary), training.dimension)
        initial = (np.random.default_rng(training.seed).random(shape, np.float32) - 0.5) / training.dimension
        self.input = padded_parameter(torch.from_numpy(initial), training.device)
        self.output = padded_parameter(torch.zeros(1).expand(shape), training.device)
        self._inputs_wait_until = 0.0
        # Twice an untrained model's loss. Clipping keeps every value finite while the vectors run away.
        self.loss_ceiling = 2 * (1 + settings.negatives) * math.log(2)

        self._compiled = step_blocks(training) == 1
        self._adagrad = (RowAdagrad(self.input, 1e-8), RowAdagrad(self.output, 1e-8))
        self.examples_per_call = _BLOCKS_PER_CALL if self._compiled else step_blocks(training)
        self.rate_setting = f"{self.section}.learning_rate" if self._compiled else "training.adagrad_rate"

    def start_from(self, words: NDArray[np.int64], vectors: NDArray[np.float32]) -> None:
        """Take these words' input vectors. They stay fixed at first, while the output vectors catch up."""
        self.input.detach()[words] = torch.tensor(vectors, device=self.input.device)
        self._inputs_wait_until = _HEAD_START_SHARE

    @abstractmethod
    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        """Blocks in the order of the text."""

    @abstractmethod
    def loss(self, block: Block) -> Tensor:
        """The paper's objective, negated and written for reading. `step` follows its gradient."""

    def prediction_loss(self, vector: Tensor, contexts: Tensor, negatives: Tensor) -> Tensor:
        """Mikolov et al. (2013), Eq. 4, for each context; the mean over `negatives` is its expectation."""
        attraction = logsigmoid(self.output[contexts] @ vector)
        repulsion = self.settings.negatives * logsigmoid(-self.output[negatives] @ vector).mean()
        return -(attraction + repulsion).sum()

    def window_loss(self, vector: Tensor, start: int, end: int, window: int, block: Block) -> Tensor:
        """Predict the words around a span, averaged over every reach that could be drawn."""
        losses = []
        for reach in range(1, window + 1):
            left = (start - reach <= block.positions) & (block.positions < start)
            right = (end <= block.positions) & (block.positions < end + reach)
            losses.append(self.prediction_loss(vector, block.contexts[left | right], block.negatives))
        return torch.stack(losses).mean()

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        blocks = self.blocks(table, rng)
        return replace(blocks, ranges=blocks.ranges[rng.permutation(len(blocks))])

    def step(self, examples: Blocks, part: slice, progress: float) -> Outcome:
        return (self.compiled_step if self._compiled else self.tensor_step)(examples, part, progress)

    def compiled_step(
        self, examples: Blocks, part: slice, progress: float, weighing: Weighing | None = None
    ) -> Outcome:
        rate = decayed(self.settings.learning_rate, progress)
        return Outcome(
            *train_blocks(
                padded_rows(self.input),
                padded_rows(self.output),
                examples.words,
                examples.contexts,
                examples.positions,
                examples.negatives,
                examples.nodes,
                examples.ranges[part],
                self.settings.negatives,
                rate * self.input_gain * (progress >= self._inputs_wait_until),
                rate,
                max(self.largest_step / rate, _UNCLIPPED_ERRORS),
                weighing,
            )
        )

    def tensor_step(
        self, examples: Blocks, part: slice, progress: float, weighting: Weighting | None = None
    ) -> Outcome:
        found = block_gradients(self.input, self.output, examples, part, self.settings.negatives, weighting)
        rate, inputs_move = decayed(self._adagrad_rate, progress), progress >= self._inputs_wait_until
        finite = (
            math.isfinite(found.loss)
            and self._adagrad[0].ascend(found.input_rows, found.inputs, rate * inputs_move)
            and self._adagrad[1].ascend(found.output_rows, found.outputs, rate)
        )
        return Outcome(found.loss if finite else math.nan, found.predictions, int(finite))
