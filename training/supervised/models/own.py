"""A model of `own_models`, scored with the task's tags and heads but not trained on it."""

import numpy as np

from phrasemill.model.kinds.own import Own
from phrasemill.records.rows import Row
from phrasemill.training.own.source import import_class
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.scorers import VectorScorer
from phrasemill.training.supervised.tuning import Tuned


def fit(experiment: Experiment, row: Row) -> Tuned:
    saved, module = experiment.start_of(row), experiment.setup.own_models[row.model].module
    composer = Own(saved.tensors, saved.vocabulary, saved.info, import_class(module))
    words = saved.tensors["input"]
    # An unknown word, -1, finds the zeros.
    vectors = np.concatenate(
        [words, composer.encode_tagged(experiment.task.phrases), np.zeros_like(words[:1])]
    )
    return Tuned(VectorScorer(lambda items: vectors[items]))
