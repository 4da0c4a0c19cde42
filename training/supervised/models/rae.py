"""The recursive auto-encoder (Socher et al. 2011), over fixed word vectors."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.model.tensors import Floats
from phrasemill.records.rows import Row
from phrasemill.settings.training import TrainingSettings
from phrasemill.text.features import Integers, Phrases
from phrasemill.training import loop
from phrasemill.training.batches.phrases import training_rows
from phrasemill.training.loop import Outcome, decayed
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.scorers import VectorScorer
from phrasemill.training.supervised.tuning import Tuned

_BATCH_PHRASES = 256
_RATE = 0.003
_L2 = 1e-5


def _by_length(words: Integers, offsets: Integers, chosen: Integers) -> Iterator[tuple[Integers, Tensor]]:
    """Batches of phrases of one length: their places in `chosen`, and their words [phrases, length]."""
    lengths = np.diff(offsets)[chosen]
    for length in np.unique(lengths):
        same = np.flatnonzero(lengths == length)
        for places in np.split(same, range(_BATCH_PHRASES, len(same), _BATCH_PHRASES)):
            yield places, torch.from_numpy(words[offsets[chosen[places], None] + np.arange(length)]).long()


class Rae(nn.Module):
    columns: Sequence[str] = ("words", "held_out")
    examples_per_call = 1
    rate_setting = "the size of the starting vectors"

    def __init__(self, vectors: Floats, seed: int, share: float = 1) -> None:
        """It trains on about `share` of the phrases that it is shown."""
        super().__init__()
        self._vectors, self._share = functional.pad(torch.tensor(vectors), (0, 0, 0, 1)), share  # -1: zeros
        dimension = vectors.shape[1]
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.encoder, self.decoder = (
                nn.Linear(2 * dimension, dimension),
                nn.Linear(dimension, 2 * dimension),
            )
        self._optimiser = torch.optim.Adam(self.parameters(), _RATE, weight_decay=_L2)

    def merge(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Join the neighbours with least error until one vector is left. Gives it, and the summed errors."""
        nodes, sizes = self._vectors[words], torch.ones(words.shape)  # [phrases, nodes, ...]
        errors, phrases = torch.zeros(len(words)), torch.arange(len(words))
        while nodes.shape[1] > 1:
            children = torch.cat([nodes[:, :-1], nodes[:, 1:]], dim=2)
            parents = functional.normalize(torch.tanh(self.encoder(children)), dim=2)
            left, right = (
                (self.decoder(parents) - children).square().unflatten(2, (2, -1)).sum(dim=3).unbind(2)
            )
            joined = sizes[:, :-1] + sizes[:, 1:]
            error = (sizes[:, :-1] * left + sizes[:, 1:] * right) / joined
            best = error.argmin(dim=1)
            errors = errors + error[phrases, best]
            places = torch.arange(parents.shape[1])
            is_new, kept = places == best[:, None], places + (places > best[:, None])
            nodes = torch.where(is_new[..., None], parents, nodes[phrases[:, None], kept])
            sizes = torch.where(is_new, joined, sizes[phrases[:, None], kept])
        return nodes[:, 0], errors

    def examples(self, table: pa.Table, rng: np.random.Generator) -> list[Tensor]:
        words = training_rows(table)["words"]
        chosen = rng.permutation(len(words))[: int(np.ceil(self._share * len(words)))]
        batches = [
            batch for _, batch in _by_length(flat_values(words).to_numpy(), list_offsets(words), chosen)
        ]
        return [batches[number] for number in rng.permutation(len(batches))]

    def step(self, examples: list[Tensor], part: slice, progress: float) -> Outcome:
        (words,) = examples[part]
        loss = self.merge(words)[1].sum()
        self._optimiser.param_groups[0]["lr"] = decayed(_RATE, progress)
        self._optimiser.zero_grad()
        (loss / _BATCH_PHRASES).backward()
        self._optimiser.step()
        return Outcome(loss.item(), len(words), int(loss.isfinite()))

    @torch.no_grad()
    def encode(self, phrases: Phrases, items: Integers) -> Floats:
        """Items as in `training.supervised.examples`."""
        size = len(self._vectors) - 1
        encoded = self._vectors.numpy()[np.minimum(items, size)]
        composed = np.flatnonzero(items >= size)
        for places, words in _by_length(phrases.words, phrases.offsets, items[composed] - size):
            encoded[composed[places]] = self.merge(words)[0].numpy()
        return encoded


def fit(experiment: Experiment, row: Row) -> Tuned:
    corpus, seed = experiment.corpus, experiment.setup.seed
    size = experiment.corpus_size()
    count = experiment.setup.chosen.corpus_phrases or size
    passes = count / size
    model = Rae(experiment.unit_vectors(row), seed, passes / math.ceil(passes))
    loop.fit(model, corpus, math.ceil(passes), TrainingSettings(seed=seed), row.model)
    return Tuned(VectorScorer(partial(model.encode, experiment.task.phrases)), corpus_phrases=count)
