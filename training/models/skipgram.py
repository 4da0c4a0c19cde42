"""Skip-gram (Mikolov et al., 2013): a word predicts its neighbours."""

import numpy as np
import pyarrow as pa

from phrasemill.training.batches.blocks import NO_CENTRE, Blocks, PaddedBlocks, consecutive, stack_ranges
from phrasemill.training.batches.text import Text, cut_runs
from phrasemill.training.models.base import Loss, look_up
from phrasemill.training.models.word_model import BLOCK_WORDS, WordModel

_DRAWS_PER_NEGATIVE = 20


class SkipGram(WordModel):
    section = "skipgram"

    def forward(self, batch: PaddedBlocks) -> Loss:
        """Eq. 1: Σ -log p(neighbour | word). A block's nodes are its words."""
        vectors = look_up(self.input, batch.words)  # [blocks, words, dimension]
        return self.negative_sampling_loss(vectors, batch.window_chances(), batch)

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        text, window = Text.of(table), self.settings.window
        # As in word2vec, the words that stay close ranks.
        kept = self.subsampler.survivors(text.words, rng)
        words = text.words[kept]
        runs = cut_runs(np.searchsorted(kept, text.document_offsets()), BLOCK_WORDS, window)
        predictions = BLOCK_WORDS * (window + 1)  # on average, as windows shrink at random
        negatives = np.full(len(runs.starts), self.shared_negatives(predictions, _DRAWS_PER_NEGATIVE))
        nodes = np.array([(word, word + 1, window, NO_CENTRE) for word in range(BLOCK_WORDS)], np.int32)
        ranges = stack_ranges(
            (runs.starts, runs.ends),
            (runs.near_starts, runs.near_ends),
            consecutive(negatives),
            (np.zeros_like(runs.starts), runs.ends - runs.starts),
        )
        return Blocks(
            words, words, np.arange(len(words)), self.noise.draw(negatives.sum(), rng), nodes, ranges
        )
