"""C-PHRASE over random trees: the control that shows what syntax contributes."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.runtime.compiled import compiled
from phrasemill.training.models.cphrase import Cphrase, Trees


@compiled
def random_trees(words: NDArray[np.int32], offsets: NDArray[np.int64]) -> Trees:
    """Join a random pair of neighbours until one node is left.

    The sentence's own words seed the choice, so that it has one tree in every pass, as it would if parsed.
    """
    lengths = np.diff(offsets)
    phrases, row = np.empty(((lengths - 1).sum(), 3), np.int16), 0
    for sentence, length in enumerate(lengths):
        state = np.uint64(length)
        for word in words[offsets[sentence] : offsets[sentence + 1]]:
            state = state * np.uint64(1_000_003) + np.uint64(word + 1)
        edges, heights = list(range(length + 1)), [0] * length
        while len(heights) > 1:
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            left = np.int64(state >> np.uint64(33)) % (len(heights) - 1)
            heights[left] = 1 + max(heights[left], heights.pop(left + 1))
            edges.pop(left + 1)
            phrases[row, 0], phrases[row, 1], phrases[row, 2] = edges[left], edges[left + 1], heights[left]
            row += 1
    return phrases, offsets - np.arange(len(offsets))


class RandomTreeCphrase(Cphrase):
    def trees(self, table: pa.Table) -> Trees:
        return random_trees(flat_values(table["words"]).to_numpy(), list_offsets(table["words"]))
