"""Making each row's model for one task, from a workspace's models. Nothing passes between tasks."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.evaluation.supervised.coding import CodedTask, code_task
from phrasemill.evaluation.supervised.records import Pairs
from phrasemill.evaluation.supervised.rows import MAIN_ROWS, Row
from phrasemill.evaluation.supervised.scorers import VectorScorer
from phrasemill.evaluation.supervised.setup import Setup
from phrasemill.evaluation.supervised.tuning import Choice, NotRunError, Tuned, Tuner, make_folds
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.search import scale_to_unit, unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.settings.training import TrainingSettings
from phrasemill.text.features import Integers
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.phrases import training_phrase_count
from phrasemill.training.loop import fit
from phrasemill.training.models.rae import Rae
from phrasemill.training.pairs.composers import Composer, FctComposer, FeatureIndex, RnnComposer
from phrasemill.training.pairs.joint import LanguageModelSteps
from phrasemill.training.pairs.trainer import PairTrainer
from phrasemill.training.pairs.tree_composer import TreeComposer
from phrasemill.workspace import layout

# The paper's accurate subset, PPDB's L pack, has 24,279 of its 148,838 training pairs.
_ACCURATE_SHARE = 24_279 / 148_838


class Experiment:
    def __init__(self, pairs: Pairs, training_split: Dataset, setup: Setup) -> None:
        self._pairs, self._setup, self._seed = pairs, setup, setup.seed
        self.start = read_model(layout.WEIGHTS / setup.word_model)
        self.task = code_task(pairs, self.start.vocabulary)
        self._tuner = Tuner(self.task, training_split, make_folds(self.task, setup.chosen.folds), self._seed)
        self._examples = self.task.examples(setup.chosen.negatives)
        self._clusters = (
            open_dataset(layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])["cluster"].to_numpy()
        )
        self._corpus = open_dataset(layout.PHRASES, schemas.PHRASES)
        self._fct_choice: Choice | None = None

    def run(self, row: Row) -> tuple[Tuned, CodedTask]:
        """The row's scorer, and the task in its vocabulary. Raises NotRunError."""
        if row.model == "dual-space":
            if not self.task.is_bigram_to_word:
                raise NotRunError("it is defined for a bigram and a word only")
            spaces = {
                name: read_model(layout.WEIGHTS / "dual-space" / name) for name in ("domain", "function")
            }
            return self._tuner.tune_dual_space(spaces), self.task
        if row.model == "rae":
            return self._auto_encoder(self._vectors(row)), self.task
        if row.objective == "none" and row.random_start:
            return self._control()
        if row.objective in ("none", "lm"):
            return Tuned(VectorScorer(FctComposer(self._vectors(row), self._index(row)).encode)), self.task
        return self._train(row), self.task

    @cached_property
    def _language_model(self) -> SavedModel:
        if "fct-lm" not in self._setup.models:
            raise NotRunError("it needs fct-lm in phrase_models")
        return read_model(layout.WEIGHTS / "fct-lm")

    @cached_property
    def _tree_model(self) -> SavedModel:
        if "tree-fct" not in self._setup.models:
            raise NotRunError("it needs tree-fct in tree_models")
        return read_model(layout.WEIGHTS / "tree-fct")

    def _random_vectors(self, words: int) -> Floats:
        shape = words, self.start.tensors["input"].shape[1]
        return scale_to_unit(np.random.default_rng(self._seed).standard_normal(shape, np.float32))

    def _vectors(self, row: Row) -> Floats:
        """At length 1, as the paper has them. The language model is scored as it was trained."""
        if row.random_start:
            return self._random_vectors(len(self.start.vocabulary))
        if row.objective == "lm":
            return self._language_model.tensors["input"]
        source = self._language_model if row.objective == "pipeline" else self.start
        if row.dimension not in (None, self._setup.dimension):
            source = read_model(
                layout.WEIGHTS / layout.resized_name(self._setup.word_model, row.dimension or 0)
            )
        return unit_rows(source.tensors["input"])

    def _index(self, row: Row) -> FeatureIndex:
        pretrained = self._language_model.tensors if row.objective in ("lm", "pipeline") else None
        return FeatureIndex(
            self.task.phrases, self._clusters, self.task.in_training, row.templates, pretrained
        )

    def _control(self) -> tuple[Tuned, CodedTask]:
        """SUM over random vectors, which every word of the task gets: a score without learning."""
        known = self.start.vocabulary
        phrases = (
            phrase
            for records in self._pairs.splits.values()
            for record in records
            for phrase in record.phrases
        )
        added = sorted({token for phrase in phrases for token in phrase.tokens} - {"", *known.words})
        vocabulary = Vocabulary([*known.words, *added], np.pad(known.counts, (0, len(added))), [])
        task = code_task(self._pairs, vocabulary)
        task = replace(task, candidates=task.candidates[: len(self.task.candidates)])
        index = FeatureIndex(task.phrases, np.zeros(len(vocabulary), np.int32), task.in_training, ())
        return Tuned(VectorScorer(FctComposer(self._random_vectors(len(vocabulary)), index).encode)), task

    def _corpus_phrases(self, epochs: float) -> float:
        if not (count := training_phrase_count(self._corpus)):
            raise NotRunError("the corpus has no phrases to train on")
        return self._setup.chosen.corpus_phrases or count * epochs

    def _auto_encoder(self, vectors: Floats) -> Tuned:
        passes = self._corpus_phrases(1) / training_phrase_count(self._corpus)
        model = Rae(vectors, self._seed, passes / math.ceil(passes))
        fit(model, self._corpus, math.ceil(passes), TrainingSettings(seed=self._seed), "rae")
        return Tuned(VectorScorer(partial(model.encode, self.task.phrases)))

    def _model_maker(self, row: Row) -> Callable[[], Composer]:
        """What every fold and rate starts from is read once."""
        task = self.task
        if row.model == "tree-fct":
            return partial(TreeComposer, self._tree_model, task.phrases)
        if row.model == "rnn":
            return partial(RnnComposer, self._vectors(row), task.phrases, task.in_training, self._seed)
        return partial(FctComposer, self._vectors(row), self._index(row))

    def _train(self, row: Row) -> Tuned:
        if (examples := self._examples) is None:
            raise NotRunError("the training pairs have fewer than two different targets")
        chosen, task, new_model = self._setup.chosen, self.task, self._model_maker(row)
        is_usable = task.can_score(task.parts["train"])
        if row.accurate_only:
            is_usable[math.ceil(_ACCURATE_SHARE * len(is_usable)) :] = False

        def make(numbers: Integers, choice: Choice) -> PairTrainer:
            model, rate = new_model(), choice["rate"]
            trainer = PairTrainer(
                model, examples, numbers[is_usable[numbers]], rate, row.tunes_words, row.model != "sum"
            )
            if row.objective == "joint" and isinstance(model, FctComposer):
                steps = LanguageModelSteps(
                    model, self.start, self._corpus, self._setup.language_model_negatives, self._seed
                )
                each_epoch = self._corpus_phrases(epochs[0]) / epochs[0]
                trainer.between = lambda share: steps.advance(
                    share * each_epoch, choice["joint weight"] * rate
                )
            return trainer

        grid, epochs = [{"rate": rate} for rate in chosen.learning_rates], chosen.epochs
        if row.objective == "joint":
            # As in the paper, it takes the rate and the passes of task-specific training.
            alone = self._fct_choice or self._train(MAIN_ROWS["fct"]).chosen
            grid = [{"rate": alone["rate"], "joint weight": weight} for weight in chosen.joint_weights]
            epochs = [int(alone["epochs"])]
        tuned = self._tuner.tune(make, grid, epochs)
        if row == MAIN_ROWS["fct"]:
            self._fct_choice = tuned.chosen
        return tuned
