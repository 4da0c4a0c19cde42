"""The compiled step's errors where a node is the mean of a span: running sums stand in for A and Aᵀ."""

import math

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.batches.blocks import END, START, WINDOW
from phrasemill.training.kernels.negative_sampling import (
    CHANCES,
    POOLED,
    SHARES,
    WEIGHTS,
    fill_chances,
    node_loss,
    sigmoid,
)
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, splat, store, total


@compiled
def mean_errors(
    scores: Floats,
    words: NDArray[np.int32],
    nodes: NDArray[np.int32],
    columns: Floats,
    count: int,
    sums: Floats,
    changes: Floats,
    known: NDArray[np.int64],
    with_loss: bool,
) -> tuple[float, float]:
    """Turn X Cᵀ into G, in place. Gives the loss (NaN if a score is not finite) and ΣY, if `with_loss`."""
    stride, check = scores.shape[1], splat(0)
    for i in range(len(words)):
        known[i + 1] = known[i] + (words[i] >= 0)
    for lane in range(0, count, LANES):
        running = splat(0)
        store(changes, lane, running)
        for i in range(len(words)):
            running += load(scores, i * stride + lane)
            store(sums, (i + 1) * stride + lane, running)
            store(changes, (i + 1) * stride + lane, splat(0))
        check += running
    if not math.isfinite(total(check)):
        return math.nan, 0.0

    loss = predictions = 0.0
    for node in range(len(nodes)):
        start, end = nodes[node, START], nodes[node, END]
        size = known[end] - known[start]
        if size <= 0:
            continue
        expected, mean = fill_chances(columns, count, start, end, nodes[node, WINDOW]), splat(1 / size)
        for lane in range(0, count, LANES):
            pooled = load(sums, end * stride + lane) - load(sums, start * stride + lane)
            chances = load(columns, CHANCES * stride + lane)
            weights = chances + splat(expected) * load(columns, SHARES * stride + lane)
            errors = (chances - weights * sigmoid(pooled * mean)) * mean
            store(changes, start * stride + lane, load(changes, start * stride + lane) + errors)
            store(changes, end * stride + lane, load(changes, end * stride + lane) - errors)
            if with_loss:
                store(columns, WEIGHTS * stride + lane, weights)
                store(columns, POOLED * stride + lane, pooled * mean)
        if with_loss:
            loss, predictions = loss + node_loss(columns, count), predictions + expected

    for lane in range(0, count, LANES):
        running = splat(0)
        for i in range(len(words)):
            running += load(changes, i * stride + lane)
            store(scores, i * stride + lane, running)
    return loss, predictions
