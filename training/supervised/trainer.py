"""A composer and its examples, as the training loop takes them."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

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

    _seconds: float = field(default=0.0, init=False)
    _steps: int = field(default=0, init=False)

    @property
    def examples_per_ms(self) -> float:
        """Of CPU time, with the drawing of noise."""
        return self._steps / (1000 * self._seconds)

    def compile(self) -> None:
        """So that `examples_per_ms` does not count it."""
        self.model.learn(self.records.batch(slice(0), np.random.default_rng(0)), 0.0)

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Epoch:
        numbers = table["number"].to_numpy()
        return Epoch(self.records.take(rng.permutation(numbers[np.isin(numbers, self.chosen)])), rng)

    def step(self, examples: Epoch, part: slice, progress: float) -> Outcome:
        started = time.process_time()
        batch = examples.examples.batch(part, examples.rng)
        outcome = self.model.learn(batch, self.rate, self.tunes_words, self.tunes_weights)
        self._seconds += time.process_time() - started
        self._steps += len(batch.items)
        if self.between and not math.isfinite(self.between(len(batch.items) / len(self.chosen))):
            return outcome._replace(loss=math.nan)
        return outcome

    def parameters(self) -> Iterator[Tensor]:
        return self.model.parameters()
