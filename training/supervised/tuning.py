"""Training a row on a task, with its settings chosen on development data. No test record comes here."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from phrasemill.datasets.manifests import Dataset
from phrasemill.errors import PhrasemillError
from phrasemill.settings.training import TrainingSettings
from phrasemill.text.features import Integers
from phrasemill.training.loop import fit
from phrasemill.training.supervised.coding import CodedTask, Part
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.scorers import Scorer, VectorScorer
from phrasemill.training.supervised.trainer import PairTrainer

_FOLDS = 5

Choice = dict[str, float]
Measure = Callable[[Scorer, CodedTask, Part, Part], float]
"""The score on a part of a task, given the part that was trained on."""
MakeTrainer = Callable[[Integers, Choice], PairTrainer]
"""A new model's trainer, from the numbers of its training records and its settings."""


class NotRunError(Exception):
    """Why a row has no score on this task."""


class Fold(NamedTuple):
    training: Integers
    development: Part


@dataclass(frozen=True)
class Tuned:
    scorer: Scorer
    chosen: Choice = field(default_factory=dict)
    development: float | None = None
    model: Composer | None = None
    examples_per_ms: float | None = None
    task: CodedTask | None = None  # for a scorer with a vocabulary of its own
    has_dimension: bool = True


def make_folds(task: CodedTask, count: int) -> list[Fold]:
    """The development split if there is one, and otherwise `count` of five folds of the training split."""
    train = task.parts["train"]
    numbers = np.arange(len(train.items))
    if "dev" in task.parts:
        return [Fold(numbers, task.parts["dev"])]
    homes = np.random.default_rng(0).permutation(numbers) % _FOLDS
    return [Fold(numbers[homes != fold], train.take(numbers[homes == fold])) for fold in range(count)]


def _trained_scorer(model: Composer) -> VectorScorer:
    return VectorScorer(model.encode, is_trained=True)


@dataclass(frozen=True)
class Tuner:
    task: CodedTask
    data: Dataset  # the training split, for the loop
    folds: Sequence[Fold]
    seed: int
    measure: Measure

    def _score(self, scorer: Scorer, fold: Fold) -> float:
        return self.measure(scorer, self.task, fold.development, self.task.parts["train"].take(fold.training))

    def mean_score(self, scorer: Scorer) -> float:
        """Over the folds, for a scorer that needs no training."""
        return float(np.mean([self._score(scorer, fold) for fold in self.folds]))

    def _stops(self, trainer: PairTrainer, epochs: Sequence[int]) -> Iterator[int]:
        """Train on to each number of epochs in turn. Ends early if training diverges."""
        if not len(trainer.chosen):
            raise NotRunError("no training pair has known words on both sides")
        for epoch in range(1, max(epochs) + 1):
            settings = TrainingSettings(seed=(self.seed << 10 | epoch) % 2**32)
            try:
                # A task makes hundreds of short runs, and each would draw a progress bar.
                with redirect_stderr(io.StringIO()):
                    fit(trainer, self.data, 1, settings, "a row")
            except PhrasemillError as error:
                if trainer.rate_setting not in error.remedy:
                    raise
                return
            if epoch in epochs:
                yield epoch

    def _ranked(
        self, make: MakeTrainer, grid: Sequence[Choice], epochs: Sequence[int]
    ) -> list[tuple[float, Choice]]:
        """Each choice's mean development score, best first. Of equals, the shorter training wins."""
        scored = []
        for choice in grid:
            scores: dict[int, list[float]] = {count: [] for count in sorted(epochs)}
            for fold in self.folds:
                trainer = make(fold.training, choice)
                for count in self._stops(trainer, epochs):
                    scores[count].append(self._score(_trained_scorer(trainer.model), fold))
            complete = {count: own for count, own in scores.items() if len(own) == len(self.folds)}
            scored += [(float(np.mean(own)), choice | {"epochs": count}) for count, own in complete.items()]
        return sorted(scored, key=lambda entry: (-entry[0], entry[1]["epochs"]))

    def tune(self, make: MakeTrainer, grid: Sequence[Choice], epochs: Sequence[int]) -> Tuned:
        """Try each choice at each number of epochs, then train the best on the whole training split."""
        is_settled = len(grid) == len(epochs) == 1
        ranked = (
            [(np.nan, grid[0] | {"epochs": epochs[0]})] if is_settled else self._ranked(make, grid, epochs)
        )
        for score, choice in ranked:
            trainer = make(np.arange(len(self.task.parts["train"].items)), choice)
            trainer.model.learn(trainer.records.batch(slice(0), np.random.default_rng(0)), 0.0)  # compiles
            started = time.process_time()
            if list(self._stops(trainer, [int(choice["epochs"])])):
                speed = choice["epochs"] * len(trainer.chosen) / (1000 * (time.process_time() - started))
                scorer = _trained_scorer(trainer.model)
                if is_settled and "dev" in self.task.parts:
                    score = self._score(scorer, self.folds[0])
                return Tuned(scorer, choice, score if np.isfinite(score) else None, trainer.model, speed)
        raise NotRunError("training diverged at every rate; add a lower one to supervised.learning_rates")
