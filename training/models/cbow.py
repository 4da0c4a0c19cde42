"""C-BOW (Mikolov et al., 2013): the mean of a word's neighbours predicts it."""

import numpy as np
import pyarrow as pa
import torch

from phrasemill.training.batches.blocks import Blocks, PaddedBlocks, consecutive, stack_ranges
from phrasemill.training.batches.text import Text, cut_runs
from phrasemill.training.models.base import Loss, look_up
from phrasemill.training.models.word_model import BLOCK_WORDS, WordModel

_DRAWS_PER_NEGATIVE = 2.5


class Cbow(WordModel):
    section = "cbow"

    def forward(self, batch: PaddedBlocks) -> Loss:
        """Σ -log p(word | the mean of its neighbours). A node spans them, with the word as its centre."""
        start, end = batch.spans[..., None].unbind(dim=2)  # each [blocks, nodes, 1]
        places, centres = torch.arange(batch.words.shape[1], device=start.device), batch.centres[..., None]
        neighbours = (start <= places) & (places < end) & (places != centres)  # [blocks, nodes, words]
        counts = neighbours.sum(dim=2, keepdim=True)
        sums = neighbours.float() @ look_up(self.input, batch.words)
        # The mean's value with the sum's gradient: word2vec gives each neighbour the whole error.
        means = sums + (sums / counts.clamp(min=1) - sums).detach()
        is_centre = (batch.positions[:, None] == centres) & (counts > 0)  # [blocks, nodes, contexts]
        return self.negative_sampling_loss(means, is_centre, batch)

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        text = Text.of(table)
        kept = self.subsampler.survivors(text.words, rng)
        words, positions = text.words[kept], np.arange(len(kept))
        runs = cut_runs(np.searchsorted(kept, text.document_offsets()), BLOCK_WORDS, self.settings.window)

        lengths = runs.ends - runs.starts
        centres = positions - np.repeat(runs.near_starts, lengths)
        reaches = rng.integers(1, self.settings.window + 1, len(words))
        ends = np.minimum(centres + reaches + 1, np.repeat(runs.near_ends - runs.near_starts, lengths))
        nodes = np.stack([np.maximum(centres - reaches, 0), ends, reaches, centres], axis=1, dtype=np.int32)

        negatives = np.full(len(lengths), self.shared_negatives(BLOCK_WORDS, _DRAWS_PER_NEGATIVE))
        targets = (runs.starts, runs.ends)
        ranges = stack_ranges((runs.near_starts, runs.near_ends), targets, consecutive(negatives), targets)
        return Blocks(words, words, positions, self.noise.draw(negatives.sum(), rng), nodes, ranges)
