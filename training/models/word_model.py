"""What skip-gram, C-BOW and C-PHRASE share: two tables, and negative sampling in blocks."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import logsigmoid
from torch.optim import Adagrad, Optimizer

from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.blocks import Blocks, PaddedBlocks
from phrasemill.training.kernels.word_trainers import CompiledWordTrainer
from phrasemill.training.models.base import Loss, Objective, look_up
from phrasemill.training.sampling import NoiseSampler, Subsampler

BLOCK_WORDS = 16
_FROZEN_SHARE = 0.2
# AdaGrad's steps shrink by themselves. A rate that also fell from the start would undertrain C-PHRASE.
_HELD_SHARE = 0.8


class WordModel(Objective):
    section: str
    columns: Sequence[str] = ("sentence", "words")
    settings: WordModelSettings
    rate_setting = "training.adagrad_rate"
    compiled_trainer: Callable[[Any], Any] | None = CompiledWordTrainer

    def __init__(
        self, vocabulary: Vocabulary, settings: WordModelSettings, training: TrainingSettings
    ) -> None:
        super().__init__()
        self.vocabulary, self.settings, self._adagrad_rate = vocabulary, settings, training.adagrad_rate
        self.noise, self.subsampler = NoiseSampler(vocabulary), Subsampler(vocabulary, settings.subsample)
        shape = (len(vocabulary), training.dimension)
        # From word2vec's start, which is near zero, much of a short run goes on telling the words apart.
        uniform = 2 * np.random.default_rng(training.seed).random(shape, np.float32) - 1
        self.input = nn.Parameter(torch.from_numpy(uniform / math.sqrt(training.dimension)))
        self.output = nn.Parameter(torch.zeros(shape))
        self.inputs_frozen_until = 0.0
        # Twice an untrained model's loss. Clipping keeps every value finite while the vectors run away.
        self.loss_ceiling = 2 * (1 + settings.negatives) * math.log(2)

    def negative_sampling_loss(self, vectors: Tensor, chances: Tensor, batch: PaddedBlocks) -> Loss:
        """Mikolov et al. (2013), Eq. 4: -log σ(u · v) - k E[log σ(-n · v)] for a context u and noise n.

        `vectors` [blocks, nodes, dimension] predict the contexts with `chances` [blocks, nodes, contexts].
        """
        attraction = logsigmoid(vectors @ look_up(self.output, batch.contexts).mT)  # as `chances`
        repulsion = logsigmoid(-(vectors @ look_up(self.output, batch.negatives).mT))
        is_noise = (batch.negatives >= 0)[:, None]  # [blocks, 1, negatives]
        expectation = (repulsion * is_noise).sum(dim=2, keepdim=True) / is_noise.sum(dim=2, keepdim=True)
        return Loss(-(chances * (attraction + self.settings.negatives * expectation)).sum(), chances.sum())

    def shared_negatives(self, predictions: int, draws_each: float) -> int:
        """How many a block needs, if each stands for `draws_each` of word2vec's own draws.

        Fewer and heavier ones cost less, but they make the output vectors noisy, which analogies show first.
        """
        return max(math.ceil(predictions * self.settings.negatives / draws_each), self.settings.negatives)

    def start_from(self, words: NDArray[np.int64], vectors: NDArray[np.float32]) -> None:
        """Take these words' input vectors. They stay fixed at first, while the output vectors catch up."""
        self.input.detach()[words] = torch.tensor(vectors, device=self.input.device)
        self.inputs_frozen_until = _FROZEN_SHARE

    @abstractmethod
    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        """Blocks in the order of the text."""

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        blocks = self.blocks(table, rng)
        return replace(blocks, ranges=blocks.ranges[rng.permutation(len(blocks))])

    def batches(self, examples: Blocks, part: slice) -> Iterator[PaddedBlocks]:
        return examples.padded(part)

    def optimisers(self) -> list[Optimizer]:
        """A large step sums many updates to a frequent word, so plain SGD would diverge."""
        groups: list[dict[str, Any]] = [
            {"params": [self.input], "frozen_until": self.inputs_frozen_until, "held_until": _HELD_SHARE},
            {"params": [self.output], "held_until": _HELD_SHARE},
        ]
        return [Adagrad(groups, self._adagrad_rate, initial_accumulator_value=1e-8)]
