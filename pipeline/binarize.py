"""Binary trees and their heights."""

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled


@compiled
def binarize(
    lengths: NDArray[np.int64], constituents: NDArray[np.int16], offsets: NDArray[np.int64], keep_unary: bool
) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
    """Rows of (start, end, height, head), children first, and each sentence's offset among them.

    `constituents` are rows of (start, end, head) in pre-order. A phrase grows from its head child: first
    rightwards, then leftwards. Words have height 0, and a node is one taller than its taller child.
    """
    nodes = np.empty((lengths.sum() + len(constituents), 4), np.int16)
    node_offsets, count = np.zeros(len(lengths) + 1, np.int64), 0
    for sentence, length in enumerate(lengths):
        # The tallest finished node that starts at each position.
        ends, heights = np.arange(1, length + 1), np.zeros(length, np.int64)
        heads, children = np.arange(length), np.empty(length, np.int64)
        # After the constituents, children first, comes a root that joins whatever is still apart.
        for row in range(offsets[sentence + 1] - 1, offsets[sentence] - 2, -1):
            is_root = row < offsets[sentence]
            start, end, head = 0, length, 0
            if not is_root:
                start, end, head = constituents[row, 0], constituents[row, 1], constituents[row, 2]
            size, head_child, position = 0, 0, start
            while position < end:
                head_child = size if position <= head else head_child
                children[size], size, position = position, size + 1, ends[position]

            left = children[head_child]
            right, height, head = ends[left], heights[left], heads[left]
            for joined in range(size - 1 + (size == 1 and keep_unary and not is_root)):
                if size > 1:
                    child = right if right < end else children[size - 2 - joined]
                    left, right, height = (
                        min(left, child),
                        max(right, ends[child]),
                        max(height, heights[child]),
                    )
                height += 1
                nodes[count, 0], nodes[count, 1], nodes[count, 2], nodes[count, 3] = left, right, height, head
                count += 1
            ends[start], heights[start], heads[start] = end, height, head
        node_offsets[sentence + 1] = count
    return nodes[:count], node_offsets
