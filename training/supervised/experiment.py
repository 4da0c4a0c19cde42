"""What every row of one task is made from. Nothing passes between tasks."""

import math

import numpy as np

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.search import scale_to_unit, unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.records import code_of
from phrasemill.records.rows import Row
from phrasemill.text.features import Integers
from phrasemill.training.batches.phrases import training_phrase_count
from phrasemill.training.supervised.coding import code_task
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.pairs import Pairs
from phrasemill.training.supervised.setup import Setup
from phrasemill.training.supervised.trainer import PairTrainer
from phrasemill.training.supervised.tuning import (
    Choice,
    Measure,
    NewModel,
    NotRunError,
    Tuned,
    Tuner,
    make_folds,
)
from phrasemill.workspace import layout

# The paper's accurate subset, PPDB's L pack, has 24,279 of its 148,838 training pairs.
_ACCURATE_SHARE = 24_279 / 148_838


class Experiment:
    def __init__(self, pairs: Pairs, training_split: Dataset, setup: Setup, measure: Measure) -> None:
        self.name, self.pairs, self.setup = training_split.folder.name, pairs, setup
        self.start = read_model(layout.WEIGHTS / setup.word_model)
        self.task = code_task(pairs, self.start.vocabulary)
        folds = make_folds(self.task, setup.chosen.folds)
        self.tuner = Tuner(self.task, training_split, folds, setup.seed, measure, setup.chosen.epochs)
        self.clusters = (
            open_dataset(layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])["cluster"].to_numpy()
        )
        self.corpus = open_dataset(layout.PHRASES, schemas.PHRASES)
        self._examples = self.task.examples(setup.chosen.negatives)
        self._choices: dict[Row, Choice] = {}

    def run(self, row: Row) -> Tuned:
        """Raises NotRunError."""
        if row.start and row.start not in self.setup.models:
            raise NotRunError(f"it needs {row.start} among the trained models")
        tuned: Tuned = code_of(row.fit)(self, row)
        self._choices[row] = tuned.chosen
        return tuned

    def choice_of(self, row: Row) -> Choice:
        return self._choices.get(row) or self.run(row).chosen

    def start_of(self, row: Row) -> SavedModel:
        if row.dimension not in (None, self.setup.dimension):
            return read_model(layout.WEIGHTS / layout.resized_name(self.setup.word_model, row.dimension or 0))
        return read_model(layout.WEIGHTS / row.start) if row.start else self.start

    def random_vectors(self, words: int) -> Floats:
        shape = words, self.start.tensors["input"].shape[1]
        return scale_to_unit(np.random.default_rng(self.setup.seed).standard_normal(shape, np.float32))

    def unit_vectors(self, row: Row) -> Floats:
        """The word vectors that a row starts from, at length 1 as the paper has them."""
        if row.random_start:
            return self.random_vectors(len(self.start.vocabulary))
        return unit_rows(self.start_of(row).tensors["input"])

    def corpus_size(self) -> int:
        """Its training phrases."""
        if not (count := training_phrase_count(self.corpus)):
            raise NotRunError("the corpus has no phrases to train on")
        return count

    def trainer(self, row: Row, model: Composer, numbers: Integers, rate: float) -> PairTrainer:
        """For those of the numbered training records that the row can use."""
        if self._examples is None:
            raise NotRunError("the training pairs have fewer than two different targets")
        is_usable = self.task.can_score(self.task.parts["train"])
        if row.accurate_only:
            is_usable[math.ceil(_ACCURATE_SHARE * len(is_usable)) :] = False
        usable = numbers[is_usable[numbers]]
        return PairTrainer(model, self._examples, usable, rate, row.tunes_words, row.tunes_weights)

    def train(self, row: Row, new_model: NewModel) -> Tuned:
        """At the rate and for the epochs that do best on development data, which may be none."""
        return self.tuner.tune(
            new_model,
            lambda model, numbers, choice: self.trainer(row, model, numbers, choice["rate"]),
            [{"rate": rate} for rate in self.setup.chosen.learning_rates],
        )
