"""Skip-gram (Mikolov et al., 2013): a word predicts its neighbours."""

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from phrasemill.training.batches.blocks import NO_HOLE, Block, Blocks, consecutive, stack_ranges
from phrasemill.training.batches.text import Text, cut_runs
from phrasemill.training.models.word_model import BLOCK_WORDS, WordModel


class SkipGram(WordModel):
    section = "skipgram"

    def loss(self, block: Block) -> Tensor:
        losses = [
            self.window_loss(self.input[word], position, position + 1, self.settings.window, block)
            for position, word in enumerate(block.words)
        ]
        return torch.stack(losses).sum()

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        text, window = Text.of(table), self.settings.window
        # As in word2vec, the words that stay close ranks.
        kept = self.subsampler.survivors(text.words, rng)
        words = text.words[kept]
        runs = cut_runs(np.searchsorted(kept, text.document_offsets()), BLOCK_WORDS, window)
        negatives = np.full(len(runs.starts), max(BLOCK_WORDS, self.settings.negatives))
        nodes = np.array([(word, word + 1, window, NO_HOLE) for word in range(BLOCK_WORDS)], np.int32)
        ranges = stack_ranges(
            (runs.starts, runs.ends),
            (runs.near_starts, runs.near_ends),
            consecutive(negatives),
            (np.zeros_like(runs.starts), runs.ends - runs.starts),
        )
        return Blocks(
            words, words, np.arange(len(words)), self.noise.draw(negatives.sum(), rng), nodes, ranges
        )
