"""FCT's language-model objective (Yu & Dredze, 2015): a noun phrase predicts the words around it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.optim import Adagrad, Optimizer

from phrasemill.model.folder import SavedModel
from phrasemill.settings.training import FctSettings
from phrasemill.text.features import Integers
from phrasemill.training.batches.phrases import (
    PHRASE_COLUMNS,
    PaddedPhraseBatch,
    PhraseExamples,
    phrase_examples,
)
from phrasemill.training.models.base import Loss, Objective, composition_optimisers, look_up
from phrasemill.training.models.composition import Spans, compose
from phrasemill.training.sampling import NoiseSampler

# AdaGrad damps the frequent rows; at this multiple of the rate it learns as fast as SGD.
ADAGRAD_GAIN = 3
# So that a first small gradient does not move a trained vector far.
_INITIAL_ACCUMULATOR = 1.0


class PhraseModel(Objective):
    """The objective with any composition. It starts from a word model's two tables, and tunes both."""

    columns: Sequence[str] = PHRASE_COLUMNS
    settings: FctSettings
    clusters: Tensor
    rate_setting = "fct.learning_rate"
    output_name = "output"  # in the saved model
    compiled_trainer: Callable[[Any], Any] | None = None

    def __init__(
        self,
        start: SavedModel,
        settings: FctSettings,
        composition: nn.Module,
        clusters: Integers,
        composition_rate: float,
    ) -> None:
        super().__init__()
        self.vocabulary, self.settings = start.vocabulary, settings
        self.noise, self.negatives = NoiseSampler(start.vocabulary), settings.negatives
        self.input = nn.Parameter(torch.tensor(start.tensors["input"]))
        self.output = nn.Parameter(torch.tensor(start.tensors["output"]))
        self.composition, self.composition_rate = composition, composition_rate
        self.register_buffer("clusters", torch.tensor(clusters, dtype=torch.int32))

    def forward(self, batch: PaddedPhraseBatch) -> Loss:
        """The paper's NCE: Σ -log softmax(e_p · u) of each context word, among itself and its noise."""
        outputs = look_up(self.output, batch.candidates)  # [phrases, contexts, 1 + negatives, dimension]
        scores = torch.einsum("pd,pckd->pck", self.phrase_vectors(batch), outputs)
        is_context = batch.candidates[..., 0] >= 0
        return Loss(-(scores.log_softmax(dim=2)[..., 0] * is_context).sum(), is_context.sum())

    def phrase_vectors(self, batch: PaddedPhraseBatch) -> Tensor:
        """[phrases, dimension]"""
        text = Spans(batch.words, batch.tags, batch.spans, batch.heads)
        return compose(self.composition, self.input, self.clusters, text)[:, 0]

    def examples(self, table: pa.Table, rng: np.random.Generator) -> PhraseExamples:
        return phrase_examples(table, self.clusters.cpu().numpy(), None, rng)

    def batches(self, examples: PhraseExamples, part: slice) -> Iterator[PaddedPhraseBatch]:
        yield examples.padded(part, self.noise, self.negatives)

    def optimisers(self) -> list[Optimizer]:
        rate = ADAGRAD_GAIN * self.settings.learning_rate
        return [
            Adagrad([self.input, self.output], rate, initial_accumulator_value=_INITIAL_ACCUMULATOR),
            *composition_optimisers(self.composition, self.composition_rate, _INITIAL_ACCUMULATOR),
        ]
