"""The tree of the hierarchical softmax: word2vec's Huffman tree over the corpus's words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phrasemill.text.features import Integers
from phrasemill.training.batches.phrases import members


@dataclass(frozen=True)
class HuffmanTree:
    """Word `w`'s path is from `offsets[w]` up to `offsets[w + 1]`.

    At each inner node, the path goes on with chance σ(s) if its label is 1, and 1 − σ(s) if it is 0.
    """

    nodes: NDArray[np.int32]
    labels: NDArray[np.float32]
    offsets: NDArray[np.int64]

    def paths(self, words: Integers) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.int64]]:
        """The nodes and labels of these words' paths, end to end, and the paths' offsets."""
        places, offsets = members(self.offsets, words)
        return self.nodes[places], self.labels[places], offsets


def huffman_tree(counts: NDArray[np.int64]) -> HuffmanTree:
    """Words of count 0, which came only with initial vectors, follow the others and get no path."""
    size = int(np.count_nonzero(counts))
    order = np.argsort(counts[:size], kind="stable")
    # Leaves in rising order, then inner nodes as they are made, which rise too: two queues in one list.
    weights = counts[order].tolist() + [float("inf")] * (size - 1)
    parents, is_lighter = np.full(2 * size - 1, -1), np.zeros(2 * size - 1, np.float32)
    leaf, inner = 0, size
    for node in range(size, 2 * size - 1):
        children = []
        for _ in range(2):
            if leaf < size and weights[leaf] <= weights[inner]:
                children.append(leaf)
                leaf += 1
            else:
                children.append(inner)
                inner += 1
        weights[node] = weights[children[0]] + weights[children[1]]
        parents[children[0]] = parents[children[1]] = node
        is_lighter[children[0]] = 1

    levels = [np.argsort(order)]
    while (above := np.where(levels[-1] >= 0, parents[levels[-1]], -1)).max() >= 0:
        levels.append(above)
    chains = np.stack(levels, axis=1)  # [words, depth]: from each leaf to the root, then -1
    on_path = chains[:, 1:] >= 0
    return HuffmanTree(
        (chains[:, 1:][on_path] - size).astype(np.int32),
        is_lighter[chains[:, :-1][on_path]],
        np.concatenate([[0], on_path.sum(axis=1).cumsum()]),
    )
