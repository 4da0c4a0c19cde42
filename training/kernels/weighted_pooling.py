"""Tree-FCT's part of the compiled step: a row of A holds the softmax of a node's words' feature sums."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.text import features
from phrasemill.text.tree_features import LENGTH_BANDS, MAX_DISTANCE, PARTS
from phrasemill.training.batches.blocks import END, HEAD, START, WINDOW
from phrasemill.training.kernels.negative_sampling import (
    CHANCES,
    ERRORS,
    POOLED,
    SHARES,
    WEIGHTS,
    fill_chances,
    node_loss,
    sigmoid,
)
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, splat, splat_at, store, total

_PART_COUNT = len(PARTS)


class TreeWeightArrays(NamedTuple):
    tags: NDArray[np.uint8]  # one a token
    clusters: NDArray[np.int32]  # these three are `TreeFeatures`'s
    bands: NDArray[np.int32]
    layout: NDArray[np.int32]
    weights: Floats
    gradient: Floats  # of the log-likelihood by `weights`; steps add to it


@compiled
def weighted_errors(
    scores: Floats,
    words: NDArray[np.int32],
    first: int,
    nodes: NDArray[np.int32],
    columns: Floats,
    count: int,
    errors: Floats,
    tree: TreeWeightArrays,
    with_loss: bool,
) -> tuple[float, float]:
    """As `mean_errors`, for a block whose first word is token `first`. `errors` is room to work in."""
    tags, clusters, bands, layout, feature_weights, gradient = tree
    stride, check = scores.shape[1], splat(0)
    for i in range(len(words)):
        for lane in range(0, count, LANES):
            check += load(scores, i * stride + lane)
            store(errors, i * stride + lane, splat(0))
    if not math.isfinite(total(check)):
        return math.nan, 0.0

    shares, parts = np.empty(len(words), np.float32), np.empty(_PART_COUNT, np.int32)
    rows = np.empty((len(words), len(layout)), np.uint32)
    loss = predictions = 0.0
    for node in range(len(nodes)):
        start, end, head = nodes[node, START], nodes[node, END], nodes[node, HEAD]
        # The parts of `TreeFeatures.rows`.
        parts[5], parts[7] = tags[first + head], 0
        while end - start > 2 << parts[7] and parts[7] < LENGTH_BANDS - 1:
            parts[7] += 1
        mass = np.float32(0)
        for i in range(start, end):
            shares[i] = words[i] >= 0
            if words[i] >= 0 and end - start > 1:
                parts[0], parts[1], parts[2] = tags[first + i], clusters[words[i]], bands[words[i]]
                parts[3] = features.BEGIN if i == start else tags[first + i - 1]
                parts[4] = features.END if i == end - 1 else tags[first + i + 1]
                parts[6] = min(max(head - i, -MAX_DISTANCE), MAX_DISTANCE) + MAX_DISTANCE
                logit = np.float32(0)
                for t in range(len(layout)):
                    row = np.uint32(layout[t, 0] + parts[layout[t, 1]] * layout[t, 2] + parts[layout[t, 3]])
                    rows[i, t] = row
                    logit += feature_weights[row]
                shares[i] = math.exp(logit)
            mass += shares[i]
        if mass == 0:
            continue
        for i in range(start, end):
            shares[i] /= mass

        expected = fill_chances(columns, count, start, end, nodes[node, WINDOW])
        for lane in range(0, count, LANES):
            pooled = splat(0)
            for i in range(start, end):
                pooled += splat_at(shares, i) * load(scores, i * stride + lane)
            chances = load(columns, CHANCES * stride + lane)
            weights = chances + splat(expected) * load(columns, SHARES * stride + lane)
            store(columns, WEIGHTS * stride + lane, weights)
            store(columns, POOLED * stride + lane, pooled)
            store(columns, ERRORS * stride + lane, chances - weights * sigmoid(pooled))
        if with_loss:
            loss, predictions = loss + node_loss(columns, count), predictions + expected

        for i in range(start, end):
            if words[i] < 0:
                continue
            # A word's weight should rise as far as it predicts better than its node does.
            gain = splat(0)
            for lane in range(0, count, LANES):
                at, own = i * stride + lane, splat_at(shares, i) * load(columns, ERRORS * stride + lane)
                store(errors, at, load(errors, at) + own)
                gain += own * (load(scores, at) - load(columns, POOLED * stride + lane))
            if end - start > 1:
                change = total(gain)
                for t in range(len(layout)):
                    gradient[rows[i, t]] += change

    for i in range(len(words)):
        for lane in range(0, count, LANES):
            store(scores, i * stride + lane, load(errors, i * stride + lane))
    return loss, predictions
