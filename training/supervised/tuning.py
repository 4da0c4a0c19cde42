"""Training a row on a task, with its settings chosen on development data. No test record comes here."""

import io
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
_DIVERGED = "training diverged at every rate; add a lower one to supervised.learning_rates"

Choice = dict[str, float]
Measure = Callable[[Scorer, CodedTask, Part, Part], float]
"""The score on a part of a task, given the part that was trained on."""
NewModel = Callable[[], Composer]
MakeTrainer = Callable[[Composer, Integers, Choice], PairTrainer]
"""From a model, the numbers of its training records and its settings."""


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
    corpus_phrases: int | None = None  # how many it read, with repeats


def make_folds(task: CodedTask, count: int) -> list[Fold]:
    """The development split if there is one, and otherwise `count` of five folds of the training split."""
    train = task.parts["train"]
    numbers = np.arange(len(train.items))
    if "dev" in task.parts:
        return [Fold(numbers, task.parts["dev"])]
    homes = np.random.default_rng(0).permutation(numbers) % _FOLDS
    return [Fold(numbers[homes != fold], train.take(numbers[homes == fold])) for fold in range(count)]


class _Trial(NamedTuple):
    score: float
    choice: Choice

    @property
    def merit(self) -> tuple[float, float]:
        """Of equal scores, the shorter training wins."""
        return self.score, -self.choice["epochs"]

    def tuned(self, model: Composer, speed: float | None = None) -> Tuned:
        development = self.score if np.isfinite(self.score) else None
        return Tuned(_scorer(model, self.choice["epochs"]), self.choice, development, model, speed)


def _scorer(model: Composer, epochs: float) -> VectorScorer:
    return VectorScorer(model.encode, is_trained=epochs > 0)


@dataclass(frozen=True)
class Tuner:
    task: CodedTask
    data: Dataset  # the training split, for the loop
    folds: Sequence[Fold]
    seed: int
    measure: Measure
    epochs: Sequence[int]  # after which a row may stop

    def _score(self, scorer: Scorer, fold: Fold) -> float:
        return self.measure(scorer, self.task, fold.development, self.task.parts["train"].take(fold.training))

    def mean_score(self, scorer: Scorer) -> float:
        """Over the folds, for a scorer that needs no training."""
        return float(np.mean([self._score(scorer, fold) for fold in self.folds]))

    def _stops(self, trainer: PairTrainer, epochs: Sequence[int]) -> Iterator[int]:
        """Train on to each number of epochs in turn. Ends early if training diverges."""
        if not len(trainer.chosen):
            raise NotRunError("no training pair has known words on both sides")
        trainer.compile()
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

    def tune(self, new_model: NewModel, make: MakeTrainer, grid: Sequence[Choice]) -> Tuned:
        """The best of no training, and of each choice after each number of epochs."""
        search = self._stop_early if "dev" in self.task.parts else self._cross_validate
        return search(new_model, make, grid)

    def _untrained(self, model: Composer) -> _Trial:
        return _Trial(self.mean_score(_scorer(model, 0)), {"epochs": 0})

    def _trials(self, trainer: PairTrainer, fold: Fold, choice: Choice) -> Iterator[_Trial]:
        for count in self._stops(trainer, self.epochs):
            yield _Trial(self._score(_scorer(trainer.model, count), fold), choice | {"epochs": count})

    def _stop_early(self, new_model: NewModel, make: MakeTrainer, grid: Sequence[Choice]) -> Tuned:
        """One run for each choice. The best weights that any passes through are kept."""
        (fold,), kept, speed = self.folds, new_model(), None
        best = self._untrained(kept)
        for choice in grid:
            trainer = make(new_model(), fold.training, choice)
            for trial in self._trials(trainer, fold, choice):
                if trial.merit > best.merit:
                    best = trial
                    kept.load_state_dict(trainer.model.state_dict())
                speed = trainer.examples_per_ms
            del trainer  # before the next one's tables are made
        if speed is None:
            raise NotRunError(_DIVERGED)
        return best.tuned(kept, speed)

    def _cross_validate(self, new_model: NewModel, make: MakeTrainer, grid: Sequence[Choice]) -> Tuned:
        """One run for each choice and fold, and then one of the best on the whole training split."""
        trials = []
        for choice in grid:
            runs = [
                list(self._trials(make(new_model(), fold.training, choice), fold, choice))
                for fold in self.folds
            ]
            # A run that diverged is shorter.
            for stop in zip(*runs, strict=False):
                trials.append(_Trial(float(np.mean([trial.score for trial in stop])), stop[0].choice))
        if not trials:
            raise NotRunError(_DIVERGED)
        model, everything = new_model(), np.arange(len(self.task.parts["train"].items))
        untrained = self._untrained(model)
        for trial in sorted(trials, key=lambda trial: trial.merit, reverse=True):
            if trial.merit < untrained.merit:
                break
            if list(self._stops(make(model, everything, trial.choice), [int(trial.choice["epochs"])])):
                return trial.tuned(model)
            model = new_model()
        return untrained.tuned(model)
