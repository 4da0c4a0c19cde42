"""C-BOW's part of the compiled step: a node is the mean of the words around its centre, and predicts it."""

import math

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.batches.blocks import CENTRE, END, START
from phrasemill.training.kernels.negative_sampling import (
    CHANCES,
    POOLED,
    POSITIONS,
    SHARES,
    WEIGHTS,
    node_loss,
    sigmoid,
)
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, clip, load, splat, store, total


@compiled
def neighbour_errors(
    scores: Floats,
    words: int,
    nodes: NDArray[np.int32],
    columns: Floats,
    count: int,
    shared: Floats,
    whole: Floats,
    with_loss: bool,
) -> tuple[float, float]:
    """From X Cᵀ, fill `shared` with G, and `whole` with G as if each neighbour had its node's whole error.

    Gives what `mean_errors` does.
    """
    stride, check = scores.shape[1], splat(0)
    for i in range(words):
        for lane in range(0, count, LANES):
            check += load(scores, i * stride + lane)
            store(shared, i * stride + lane, splat(0))
            store(whole, i * stride + lane, splat(0))
    if not math.isfinite(total(check)):
        return math.nan, 0.0

    loss = predictions = 0.0
    for node in range(len(nodes)):
        start, end, centre = nodes[node, START], nodes[node, END], nodes[node, CENTRE]
        if end - start < 2:
            continue
        mean = splat(1 / (end - start - 1))
        for lane in range(0, count, LANES):
            pooled = splat(0)
            for i in range(start, end):
                if i != centre:
                    pooled += mean * load(scores, i * stride + lane)
            offsets = load(columns, POSITIONS * stride + lane) - splat(centre)
            chances = clip(splat(1) - offsets * offsets, 0, 1)
            weights = chances + load(columns, SHARES * stride + lane)
            errors = chances - weights * sigmoid(pooled)
            for i in range(start, end):
                if i != centre:
                    at = i * stride + lane
                    store(shared, at, load(shared, at) + mean * errors)
                    store(whole, at, load(whole, at) + errors)
            if with_loss:
                store(columns, CHANCES * stride + lane, chances)
                store(columns, WEIGHTS * stride + lane, weights)
                store(columns, POOLED * stride + lane, pooled)
        if with_loss:
            loss, predictions = loss + node_loss(columns, count), predictions + 1
    return loss, predictions
