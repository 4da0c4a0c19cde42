"""C-BOW (Mikolov et al., 2013): the mean of a word's neighbours predicts it."""

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.blocks import Block, Blocks, consecutive, stack_ranges
from phrasemill.training.batches.text import Text, cut_runs
from phrasemill.training.models.word_model import BLOCK_WORDS, WordModel


class Cbow(WordModel):
    section = "cbow"

    def __init__(
        self, vocabulary: Vocabulary, settings: WordModelSettings, training: TrainingSettings
    ) -> None:
        super().__init__(vocabulary, settings, training)
        # word2vec gives each neighbour the whole error, not its share. This is the mean number of neighbours.
        self.input_gain = settings.window + 1.0

    def loss(self, block: Block) -> Tensor:
        losses = [torch.zeros(())]
        for start, end, _, centre in block.nodes:
            neighbours = torch.cat([block.words[start:centre], block.words[centre + 1 : end]])
            if len(neighbours):
                mean = self.input[neighbours].mean(dim=0)
                losses.append(self.prediction_loss(mean, block.words[centre : centre + 1], block.negatives))
        return torch.stack(losses).sum()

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

        negatives = np.full(len(lengths), max(BLOCK_WORDS, self.settings.negatives))
        targets = (runs.starts, runs.ends)
        ranges = stack_ranges((runs.near_starts, runs.near_ends), targets, consecutive(negatives), targets)
        return Blocks(words, words, positions, self.noise.draw(negatives.sum(), rng), nodes, ranges)
