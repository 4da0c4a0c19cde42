"""A composer and its examples, as the training loop takes them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from torch import Tensor

from phrasemill.text.features import Integers
from phrasemill.training.loop import Outcome
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.examples import PairExamples


@dataclass(frozen=True)
class Epoch:
    examples: PairExamples
    rng: np.random.Generator

    def __len__(self) -> int:
        return len(self.examples)


@dataclass
class PairTrainer:
    """SGD at a constant rate, so that a long run passes through the result of every shorter one.

    The loop hands over the `number` of each training record; those among `chosen` are used.
    """

    model: Composer
    records: PairExamples
    chosen: Integers
    rate: float
    tunes_words: bool = True
    tunes_weights: bool = True
    between: Callable[[float], float] | None = None  # takes the share of an epoch just done; gives a loss

    columns: Sequence[str] = ("number",)
    examples_per_call: int = 512
    rate_setting: str = "supervised.learning_rates"

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Epoch:
        numbers = table["number"].to_numpy()
        return Epoch(self.records.take(rng.permutation(numbers[np.isin(numbers, self.chosen)])), rng)

    def step(self, examples: Epoch, part: slice, progress: float) -> Outcome:
        batch = examples.examples.batch(part, examples.rng)
        outcome = self.model.learn(batch, self.rate, self.tunes_words, self.tunes_weights)
        if self.between and not math.isfinite(self.between(len(batch.items) / len(self.chosen))):
            return outcome._replace(loss=math.nan)
        return outcome

    def parameters(self) -> Iterator[Tensor]:
        return self.model.parameters()
