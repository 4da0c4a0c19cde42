"""The gradient of many blocks at once, in batched products: the step for a GPU.

The formulas are those of `compiled_step`.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from phrasemill.text.tree_features import Memberships, TreeFeatures
from phrasemill.training.batches.blocks import CONTEXTS, END, HEAD, NEGATIVES, NODES, START, WORDS, Blocks

_SMALLEST_CLASS, _CLASS_RATIO = 42, 1.4


class Gradients(NamedTuple):
    """Of the log-likelihood, so a step adds them."""

    input_rows: Tensor
    inputs: Tensor
    output_rows: Tensor
    outputs: Tensor
    loss: float
    predictions: float


class Weighting(NamedTuple):
    """Tree-FCT's weights, in place of the mean."""

    features: TreeFeatures
    weights: Tensor
    gradient: Tensor  # of the log-likelihood by `weights`; steps add to it

    def rows(self, blocks: Blocks, ranges: NDArray[np.int64], members: Tensor) -> Tensor:
        """[templates, true entries of `members`], which is [blocks, nodes, words]."""
        block, node, word = members.nonzero().T.cpu().numpy()
        first, nodes = ranges[block, WORDS, 0], blocks.nodes[ranges[block, NODES, 0] + node]
        places = Memberships(first + word, *(first + nodes[:, column] for column in (START, END, HEAD)))
        return torch.from_numpy(self.features.rows(blocks.words, blocks.tags, places)).to(members.device)


def _padded(
    values: NDArray[np.generic], ends: NDArray[np.int64], device: torch.device
) -> tuple[Tensor, Tensor]:
    """[blocks, longest, ...] values, and which of them are real."""
    places = ends[:, :1] + np.arange((ends[:, 1] - ends[:, 0]).max())
    taken = values.take(places, axis=0, mode="clip")
    return torch.from_numpy(taken).to(device).long(), torch.from_numpy(places < ends[:, 1:]).to(device)


@torch.no_grad()
def block_gradients(
    inputs: Tensor,
    outputs: Tensor,
    blocks: Blocks,
    part: slice,
    negatives_per_context: int,
    weighting: Weighting | None = None,
) -> Gradients:
    """Blocks are padded to the largest beside them, so those of about one size go together."""
    ranges = blocks.ranges[part]
    sizes = np.diff(ranges[:, [WORDS, CONTEXTS]]).sum(axis=(1, 2))
    classes = np.ceil(np.log(np.maximum(sizes, _SMALLEST_CLASS)) / np.log(_CLASS_RATIO))
    found = [
        _padded_gradients(inputs, outputs, blocks, ranges[classes == size], negatives_per_context, weighting)
        for size in np.unique(classes)
    ]
    input_rows, inputs, output_rows, outputs = (
        torch.cat([own[field] for own in found]) for field in range(4)
    )
    loss, predictions = torch.stack([own[4] for own in found]).sum(dim=0).tolist()
    return Gradients(input_rows, inputs, output_rows, outputs, loss, predictions)


def _padded_gradients(
    inputs: Tensor,
    outputs: Tensor,
    blocks: Blocks,
    ranges: NDArray[np.int64],
    negatives_per_context: int,
    weighting: Weighting | None,
) -> tuple[Tensor, ...]:
    device = inputs.device
    words, is_word = _padded(blocks.words, ranges[:, WORDS], device)
    contexts, is_context = _padded(blocks.contexts, ranges[:, CONTEXTS], device)
    negatives, is_negative = _padded(blocks.negatives, ranges[:, NEGATIVES], device)
    nodes, is_node = _padded(blocks.nodes, ranges[:, NODES], device)
    positions = _padded(blocks.positions, ranges[:, CONTEXTS], device)[0]
    positions = (positions - torch.from_numpy(ranges[:, WORDS, :1]).to(device))[
        :, None
    ]  # [blocks, 1, contexts]
    start, end, window, hole = nodes[..., :HEAD, None].unbind(dim=2)  # each [blocks, nodes, 1]

    places = torch.arange(words.shape[1], device=device)
    members = (start <= places) & (places < end) & (places != hole) & (is_word & (words >= 0))[:, None]
    members &= is_node[..., None]
    means = members.float()
    if weighting:
        features = weighting.rows(blocks, ranges, members)
        means[members] = weighting.weights[features].sum(dim=0).exp()
    sizes = means.sum(dim=2, keepdim=True)
    means /= sizes.clamp(min=1e-30)  # A

    distances = torch.maximum(start - positions, positions - end + 1)
    in_window = ((window + 1 - distances) / window.clamp(min=1)).clamp(0, 1) * (distances > 0)
    chances = torch.where(hole >= 0, positions == hole, in_window)
    chances = chances * (is_context[:, None] & (sizes > 0))
    shares = negatives_per_context * is_negative / is_negative.sum(dim=1, keepdim=True)
    weights = torch.cat([chances, chances.sum(dim=2, keepdim=True) * shares[:, None]], dim=2)  # W
    chances = functional.pad(chances, (0, negatives.shape[1]))  # Y

    input_rows, output_rows = words.clamp(min=0), torch.cat([contexts, negatives], dim=1)
    x, c = functional.embedding(input_rows, inputs), functional.embedding(output_rows, outputs)
    word_scores = x @ c.mT
    scores = means @ word_scores
    node_errors = chances - weights * scores.sigmoid()
    errors = means.mT @ node_errors
    if weighting:
        gains = means * (node_errors @ word_scores.mT - (node_errors * scores).sum(dim=2, keepdim=True))
        weighting.gradient.index_add_(0, features.flatten(), gains[members].repeat(len(features)))
    loss = (weights * functional.softplus(scores) - chances * scores).sum()
    return (
        input_rows.flatten(),
        (errors @ c).flatten(0, 1),
        output_rows.flatten(),
        (errors.mT @ x).flatten(0, 1),
        torch.stack([loss, chances.sum()]),
    )
