"""A block is a run of words, the context words near it, shared negatives, and nodes.

A node is a span of the block's words whose mean vector predicts context words. With a `window`, it predicts
those within a reach drawn from 1 to `window`; steps use the expectation over that draw. With a `hole`, it
leaves that word out and predicts it. Positions count from the block's first word. Only Tree-FCT's
blocks have heads and tags.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

START, END, WINDOW, HOLE, HEAD = range(5)
NO_HOLE = -1
WORDS, CONTEXTS, NEGATIVES, NODES = range(4)


class Block(NamedTuple):
    words: Tensor  # negative for unknown words
    contexts: Tensor
    positions: Tensor  # of the contexts
    negatives: Tensor
    nodes: list[list[int]]
    tags: NDArray[np.uint8]


@dataclass(frozen=True)
class Blocks:
    """Many blocks, as ranges of shared arrays."""

    words: NDArray[np.int32]
    contexts: NDArray[np.int32]
    positions: NDArray[np.int64]  # of each context, in `words`
    negatives: NDArray[np.int32]
    nodes: NDArray[np.int32]  # [nodes, (START, END, WINDOW, HOLE, and perhaps HEAD)]
    ranges: NDArray[np.int64]  # [blocks, (WORDS, CONTEXTS, NEGATIVES, NODES), (from, to)]
    tags: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))  # of `words`

    def __len__(self) -> int:
        return len(self.ranges)

    def block(self, number: int) -> Block:
        words, contexts, negatives, nodes = (slice(*ends) for ends in self.ranges[number].tolist())
        positions = self.positions[contexts] - words.start
        parts = (self.words[words], self.contexts[contexts], positions, self.negatives[negatives])
        first, second, third, fourth = (torch.tensor(part).long() for part in parts)
        return Block(first, second, third, fourth, self.nodes[nodes].tolist(), self.tags[words])


def consecutive(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The ranges that give each block its own `counts` items of one array."""
    ends = np.cumsum(counts)
    return ends - counts, ends


def stack_ranges(*ranges: tuple[NDArray[np.int64], NDArray[np.int64]]) -> NDArray[np.int64]:
    return np.stack([np.stack(pair, axis=1) for pair in ranges], axis=1).astype(np.int64)
