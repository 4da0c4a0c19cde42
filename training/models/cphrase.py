"""C-PHRASE (Pham et al., 2015): the mean vector of every constituent predicts the words around it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim import Optimizer

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.runtime.compiled import compiled
from phrasemill.settings.training import CphraseSettings, TrainingSettings
from phrasemill.text.features import Integers
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.blocks import (
    HEAD,
    NO_CENTRE,
    Blocks,
    PaddedBlocks,
    consecutive,
    stack_ranges,
)
from phrasemill.training.batches.text import Text
from phrasemill.training.models.base import Loss, composition_optimisers
from phrasemill.training.models.composition import PaddedPhrases, Spans, compose
from phrasemill.training.models.word_model import WordModel

Trees = tuple[NDArray[np.int16], NDArray[np.int64]]
"""Rows of (start, end, height, and perhaps head) for phrases, and each sentence's offset among them."""

_ANY_HEIGHT = 1 << 15
# A sentence shares its negatives. Half as many make the output vectors noisy, and cost analogies 9 points.
_FEWEST_NEGATIVES, _NEGATIVES_PER_WORD = 32, 1.2


@compiled
def _nodes(
    lengths: NDArray[np.int64], trees: Trees, windows: tuple[int, int], heights: tuple[int, int]
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    """The words and phrases within `heights` as nodes; each sentence's node count and widest window."""
    (phrases, offsets), (base, growth), (lowest, tallest) = trees, windows, heights
    nodes = np.empty((lengths.sum() + len(phrases), phrases.shape[1] + 1), np.int32)
    counts, widest, at = np.zeros(len(lengths), np.int64), np.zeros(len(lengths), np.int64), 0
    for sentence, length in enumerate(lengths):
        for item in range(length + offsets[sentence + 1] - offsets[sentence]):
            start, end, height, head = item, item + 1, 0, item
            if item >= length:
                row = offsets[sentence] + item - length
                start, end, height = phrases[row, 0], phrases[row, 1], phrases[row, 2]
                head = phrases[row, -1]
            if lowest <= height <= tallest:
                window = base + height * growth
                nodes[at, 0], nodes[at, 1], nodes[at, 2], nodes[at, 3] = start, end, window, NO_CENTRE
                if nodes.shape[1] > HEAD:
                    nodes[at, HEAD] = head
                at += 1
                counts[sentence] += 1
                widest[sentence] = max(widest[sentence], window)
    return nodes[:at], counts, widest


class Mean(nn.Module):
    def forward(self, vectors: Tensor, phrases: PaddedPhrases) -> Tensor:
        return vectors.sum(dim=1) / phrases.known.sum(dim=1, keepdim=True)


class Cphrase(WordModel):
    """A block is a sentence."""

    section = "cphrase"
    columns: Sequence[str] = ("sentence", "words", "nodes")
    settings: CphraseSettings
    clusters: Tensor

    def __init__(self, vocabulary: Vocabulary, settings: CphraseSettings, training: TrainingSettings) -> None:
        super().__init__(vocabulary, settings, training)
        self.composition: nn.Module = Mean()
        self.register_buffer("clusters", torch.zeros(len(vocabulary), dtype=torch.int32))

    def forward(self, batch: PaddedBlocks) -> Loss:
        """Eq. 3: Σ -log p(context | constituent), within c1 + h * c2 words of one of height h."""
        text = Spans(batch.words, batch.tags, batch.spans, batch.heads)
        vectors = compose(self.composition, self.input, self.clusters, text)  # [blocks, nodes, dimension]
        chances = batch.window_chances() * text.have_known_words()[..., None]  # [blocks, nodes, contexts]
        return self.negative_sampling_loss(vectors, chances, batch)

    def trees(self, table: pa.Table) -> Trees:
        fields = flat_values(table["nodes"]).flatten()
        return np.stack([field.to_numpy() for field in fields], axis=1), list_offsets(table["nodes"])

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        text, settings = Text.of(table), self.settings
        starts, ends = text.sentence_offsets[:-1], text.sentence_offsets[1:]
        heights = (settings.min_height, _ANY_HEIGHT if settings.max_height is None else settings.max_height)
        windows = (settings.window, settings.window_growth)
        nodes, counts, widest = _nodes(ends - starts, self.trees(table), windows, heights)

        # Windows reach into one neighbouring sentence on each side, within the document.
        first = np.maximum(starts - widest, np.where(text.starts_document, starts, np.roll(starts, 1)))
        last = np.minimum(ends + widest, np.where(np.roll(text.starts_document, -1), ends, np.roll(ends, -1)))
        # Only context words are subsampled, and those that go still take up their place in a window.
        kept = self.subsampler.survivors(text.words, rng)
        contexts = (np.searchsorted(kept, first), np.searchsorted(kept, last))

        least = max(_FEWEST_NEGATIVES, settings.negatives)
        negatives = np.maximum(least, (_NEGATIVES_PER_WORD * (ends - starts)).astype(np.int64))
        ranges = stack_ranges((starts, ends), contexts, consecutive(negatives), consecutive(counts))
        useful = (counts > 0) & (contexts[1] > contexts[0])
        drawn = self.noise.draw(negatives.sum(), rng)
        return Blocks(text.words, text.words[kept], kept, drawn, nodes, ranges[useful])


class ComposedCphrase(Cphrase):
    """C-PHRASE's objective with any composition in place of the mean. It sees tags, clusters and heads."""

    columns = (*Cphrase.columns, "tags", "heads")
    compiled_trainer: Callable[[Any], Any] | None = None
    composition_accumulator = 0.0
    """AdaGrad's first sum of squares, for the composition's parameters."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: CphraseSettings,
        training: TrainingSettings,
        composition: nn.Module,
        clusters: Integers,
        composition_rate: float,
    ) -> None:
        super().__init__(vocabulary, settings, training)
        self.composition, self.composition_rate = composition, composition_rate
        self.clusters = torch.tensor(clusters, dtype=torch.int32)

    def trees(self, table: pa.Table) -> Trees:
        phrases, offsets = super().trees(table)
        return np.column_stack([phrases, flat_values(table["heads"]).to_numpy()]), offsets

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        return replace(super().blocks(table, rng), tags=flat_values(table["tags"]).to_numpy().copy())

    def optimisers(self) -> list[Optimizer]:
        own = composition_optimisers(self.composition, self.composition_rate, self.composition_accumulator)
        return super().optimisers() + own
