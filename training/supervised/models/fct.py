"""FCT, with SUM and Weighted SUM as cases."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.model.tensors import Floats, Tensors
from phrasemill.records.rows import Row
from phrasemill.text.features import ABSENT, Integers, Phrases, feature_keys, feature_rows
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.saving import as_array
from phrasemill.training.supervised.coding import code_task
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.models.joint import LanguageModelSteps
from phrasemill.training.supervised.scorers import VectorScorer
from phrasemill.training.supervised.trainer import PairTrainer
from phrasemill.training.supervised.tuning import Choice, NewModel, Tuned

# The authors' program turns to the corpus after every ten examples. Here it waits for this many phrases too.
_EXAMPLES_PER_TURN, _PHRASES_PER_TURN = 10, 2048


class FeatureIndex:
    """The features that FCT has weights for, and each word's rows among them."""

    def __init__(
        self,
        phrases: Phrases,
        clusters: Integers,
        in_training: NDArray[np.bool_],
        templates: Sequence[int],
        pretrained: Tensors | None = None,
    ) -> None:
        """`in_training` marks the phrases that supply features. A `pretrained` FCT adds any it knows."""
        self.phrases, self.clusters, self.pretrained = phrases, clusters, pretrained
        keys = feature_keys(phrases, clusters)[:, list(templates)]
        seen = np.unique(keys[np.repeat(in_training, np.diff(phrases.offsets))])
        self.keys = seen[seen != ABSENT]
        if pretrained:
            known = np.intersect1d(np.unique(keys), pretrained["feature_keys"], assume_unique=True)
            self.keys = np.union1d(self.keys, known)
        self.rows = feature_rows(keys, self.keys)


class FctComposer(Composer):
    """Untrained, it equals SUM. Without templates it is Weighted SUM."""

    kind = "fct"

    def __init__(self, vectors: Floats, index: FeatureIndex) -> None:
        zeros = torch.zeros(1).expand(len(index.keys), vectors.shape[1])
        super().__init__(vectors, zeros, index.phrases, index.rows)
        self.index = index
        if index.pretrained:
            _, own, theirs = np.intersect1d(index.keys, index.pretrained["feature_keys"], True, True)
            self.weights.detach().numpy()[own] = index.pretrained["feature_weights"][theirs]
            self.bias.detach().numpy()[0] = index.pretrained["bias"]

    def compose(self, vectors: Tensor, rows: Tensor) -> Tensor:
        """Eq. 1 and 2 of Yu & Dredze (2015)."""
        lambdas = self.bias + torch.stack([self.weights[own[own != ABSENT]].sum(dim=0) for own in rows])
        return (lambdas * vectors).sum(dim=0)

    def tensors(self) -> Tensors:
        """With the pretrained features that the task lacks."""
        keys, weights = self.index.keys, as_array(self.weights)
        if earlier := self.index.pretrained:
            # Of equal keys, `unique` gives the first: ours.
            keys, rows = np.unique(np.concatenate([keys, earlier["feature_keys"]]), return_index=True)
            weights = np.concatenate([weights, earlier["feature_weights"]])[rows]
        return {
            "input": as_array(self.input),
            "bias": as_array(self.bias)[0],
            "feature_keys": keys,
            "feature_weights": weights,
            "clusters": self.index.clusters,
        }


def fit(experiment: Experiment, row: Row) -> Tuned:
    task, pretrained = experiment.task, experiment.start_of(row).tensors if row.start else None
    index = FeatureIndex(task.phrases, experiment.clusters, task.in_training, row.templates, pretrained)
    # The language model is scored as it was trained.
    vectors = pretrained["input"] if pretrained and row.objective == "lm" else experiment.unit_vectors(row)
    new_model = partial(FctComposer, vectors, index)
    if row.objective in ("none", "lm"):
        return Tuned(VectorScorer(new_model().encode))
    if row.objective == "joint":
        return _train_jointly(experiment, row, new_model)
    return experiment.train(row, new_model)


def _train_jointly(experiment: Experiment, row: Row, new_model: NewModel) -> Tuned:
    """As in the paper, it takes the rate of task-specific training, or the lowest if that chose none."""
    setup, chosen = experiment.setup, experiment.setup.chosen
    each_epoch: float = experiment.corpus_size()
    if chosen.corpus_phrases and experiment.name not in chosen.whole_corpus:
        each_epoch = chosen.corpus_phrases / max(chosen.epochs)

    def make(model: Composer, numbers: Integers, choice: Choice) -> PairTrainer:
        assert isinstance(model, FctComposer)
        negatives, slower = setup.language_model_negatives, choice["joint weight"] * choice["rate"]
        steps = LanguageModelSteps(model, experiment.start, experiment.corpus, negatives, slower, setup.seed)
        trainer = experiment.trainer(row, model, numbers, choice["rate"])
        trainer.between = lambda share: steps.advance(share * each_epoch)
        turn = max(_EXAMPLES_PER_TURN, round(_PHRASES_PER_TURN * len(trainer.chosen) / each_epoch))
        trainer.examples_per_call = min(turn, trainer.examples_per_call)
        return trainer

    rate = experiment.choice_of(replace(row, objective="task")).get("rate", min(chosen.learning_rates))
    grid = [{"rate": rate, "joint weight": weight} for weight in chosen.joint_weights]
    tuned = experiment.tuner.tune(new_model, make, grid)
    return replace(tuned, corpus_phrases=round(each_epoch * tuned.chosen["epochs"]))


def fit_control(experiment: Experiment, _: Row) -> Tuned:
    """SUM over random vectors, which every word of the task gets: a score without learning."""
    known, pairs = experiment.start.vocabulary, experiment.pairs
    phrases = (phrase for records in pairs.splits.values() for record in records for phrase in record.phrases)
    added = sorted({token for phrase in phrases for token in phrase.tokens} - {"", *known.words})
    vocabulary = Vocabulary([*known.words, *added], np.pad(known.counts, (0, len(added))), [])
    task = code_task(pairs, vocabulary)
    task = replace(task, candidates=task.candidates[: len(experiment.task.candidates)])
    index = FeatureIndex(task.phrases, np.zeros(len(vocabulary), np.int32), task.in_training, ())
    model = FctComposer(experiment.random_vectors(len(vocabulary)), index)
    return Tuned(VectorScorer(model.encode), task=task)
