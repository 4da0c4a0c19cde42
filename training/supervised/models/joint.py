"""The language model's share of joint training (FCT-J): corpus phrases between the task's examples."""

from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import torch

from phrasemill.datasets.manifests import Dataset, read_table
from phrasemill.model.folder import SavedModel
from phrasemill.training.batches.phrases import PHRASE_COLUMNS, PhraseExamples, phrase_examples
from phrasemill.training.kernels.phrase_step import train_contrastively
from phrasemill.training.kernels.tables import padded_parameter, padded_rows
from phrasemill.training.sampling import NoiseSampler, Reuse

if TYPE_CHECKING:
    from phrasemill.training.supervised.models.fct import FctComposer

_PHRASES_PER_CALL = 2048
# Up to this rate a phrase's contexts share one set of noise, which is faster. Each noise word then takes ten
# steps in one, and ten times this rate diverges.
_SMALL_RATE, _ONE_SET = 0.005, Reuse(sets=1, times=10)


class LanguageModelSteps:
    """NCE through the composer, with output vectors from `start`.

    It moves the word vectors and leaves the feature weights to the task, as the authors' PPDB program does.
    """

    def __init__(
        self,
        model: "FctComposer",
        start: SavedModel,
        phrases: Dataset,
        negatives: int,
        rate: float,
        seed: int,
    ) -> None:
        self._model, self._negatives, self._noise = model, negatives, NoiseSampler(start.vocabulary)
        self._output = padded_parameter(torch.tensor(start.tensors["output"]), "cpu")
        self._rate, self._rng = rate, np.random.default_rng(seed)
        self._paths = cycle([phrases.paths[number] for number in self._rng.permutation(len(phrases.paths))])
        self._examples: PhraseExamples | None = None
        self._place, self._owed = 0, 0.0

    def advance(self, phrases: float) -> float:
        """Learn from the next phrases and give their loss. A fraction of a phrase carries over."""
        inputs, weights, bias = self._model.tables()
        tables, index, loss = (inputs, padded_rows(self._output), weights, bias), self._model.index, 0.0
        self._owed += phrases
        while self._owed >= 1:
            while self._examples is None or self._place == len(self._examples):
                table = read_table(next(self._paths), PHRASE_COLUMNS)
                examples = phrase_examples(table, index.clusters, index.keys, self._rng)
                self._examples = replace(examples, reuse=_ONE_SET) if self._rate <= _SMALL_RATE else examples
                self._place = 0
            count = min(int(self._owed), len(self._examples) - self._place, _PHRASES_PER_CALL)
            batch = self._examples.batch(
                slice(self._place, self._place + count), self._noise, self._negatives
            )
            loss += train_contrastively(tables, 0, batch, self._rate, 0.0)[0]
            self._place, self._owed = self._place + count, self._owed - count
        return loss
