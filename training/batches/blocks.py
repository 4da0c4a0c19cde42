"""A block is a run of words, the context words near it, shared negatives, and nodes.

A node is a span of the block's words whose vector predicts context words. With a `window`, it predicts those
within a reach drawn from 1 to `window`; steps use the expectation over that draw. With a `centre`, as in
C-BOW, it leaves that word out and predicts it. Positions count from the block's first word. Only the blocks
of a learned composition have heads and tags.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.training.batches.padding import padded

START, END, WINDOW, CENTRE, HEAD = range(5)
NO_CENTRE = -1
WORDS, CONTEXTS, NEGATIVES, NODES = range(4)
# Blocks are padded beside those within this ratio of their size. All that are small go together.
_SIZE_RATIO, _SMALL_BLOCK = 1.4, 42


class PaddedBlocks(NamedTuple):
    """Padding is -1, as an unknown word is."""

    words: Tensor  # [blocks, words]
    tags: Tensor  # [blocks, words]
    spans: Tensor  # [blocks, nodes, (start, end)]
    windows: Tensor  # [blocks, nodes]
    centres: Tensor  # [blocks, nodes]
    heads: Tensor  # [blocks, nodes]
    contexts: Tensor  # [blocks, contexts]
    positions: Tensor  # [blocks, contexts]
    negatives: Tensor  # [blocks, negatives]

    def window_chances(self) -> Tensor:
        """[blocks, nodes, contexts]: the chance that a reach drawn from 1 to the window gets to a context."""
        start, end = self.spans[..., None].unbind(dim=2)
        positions, windows = self.positions[:, None], self.windows[..., None]
        distances = torch.maximum(start - positions, positions - end + 1)
        chances = (windows + 1 - distances).clamp(min=0) / windows.clamp(min=1)
        return chances * ((distances > 0) & (self.contexts >= 0)[:, None])


@dataclass(frozen=True)
class Blocks:
    """Many blocks, as ranges of shared arrays."""

    words: NDArray[np.int32]
    contexts: NDArray[np.int32]
    positions: NDArray[np.int64]  # of each context, in `words`
    negatives: NDArray[np.int32]
    nodes: NDArray[np.int32]  # [nodes, (START, END, WINDOW, CENTRE, and perhaps HEAD)]
    ranges: NDArray[np.int64]  # [blocks, (WORDS, CONTEXTS, NEGATIVES, NODES), (from, to)]
    tags: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))  # of `words`

    def __len__(self) -> int:
        return len(self.ranges)

    def padded(self, part: slice) -> Iterator[PaddedBlocks]:
        ranges = self.ranges[part]
        sizes = np.diff(ranges[:, [WORDS, CONTEXTS]]).sum(axis=(1, 2))
        groups = np.ceil(np.log(np.maximum(sizes, _SMALL_BLOCK)) / np.log(_SIZE_RATIO))
        for group in np.unique(groups):
            words, contexts, negatives, node_ranges = ranges[groups == group].swapaxes(0, 1)
            own_words, nodes = padded(self.words, words), padded(self.nodes, node_ranges)
            yield PaddedBlocks(
                words=own_words,
                tags=padded(self.tags, words) if len(self.tags) else torch.zeros_like(own_words),
                spans=nodes[..., [START, END]],
                windows=nodes[..., WINDOW],
                centres=nodes[..., CENTRE],
                heads=nodes[..., HEAD if len(self.tags) else START],
                contexts=padded(self.contexts, contexts),
                positions=padded(self.positions, contexts) - torch.from_numpy(words[:, :1]),
                negatives=padded(self.negatives, negatives),
            )


def consecutive(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The ranges that give each block its own `counts` items of one array."""
    ends = np.cumsum(counts)
    return ends - counts, ends


def stack_ranges(*ranges: tuple[NDArray[np.int64], NDArray[np.int64]]) -> NDArray[np.int64]:
    return np.stack([np.stack(pair, axis=1) for pair in ranges], axis=1).astype(np.int64)
