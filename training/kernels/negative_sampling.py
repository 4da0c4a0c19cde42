"""A node's predictions: each context's chance of being in its window, the sigmoid and the loss.

They work on `columns`, whose rows have an entry for each context and negative of the block.
"""

import math
from typing import Any

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, clip, load, maximum, splat, store, total

POSITIONS, SHARES, CHANCES, WEIGHTS, POOLED, ERRORS = range(6)
"""The rows of `columns`. SHARES are the negatives' shares of a context; the last four are one node's."""


@compiled
def sigmoid(scores: Any) -> Any:
    """Within 1e-6: exp(-s / 64) by its series, then squared six times."""
    x, one = clip(scores, -16, 16) * splat(-1 / 64), splat(1)
    power = one + x * (one + x * (splat(1 / 2) + x * (splat(1 / 6) + x * splat(1 / 24))))
    for _ in range(6):
        power = power * power
    return one / (one + power)


@compiled
def _chances(positions: Any, start: int, end: int, window: int) -> Any:
    distances = maximum(splat(start) - positions, positions - splat(end - 1))
    return clip((splat(window + 1) - distances) * splat(1 / window), 0, 1) * clip(distances, 0, 1)


@compiled
def fill_chances(columns: Floats, count: int, start: int, end: int, window: int) -> float:
    """Gives their sum."""
    expected = splat(0)
    for lane in range(0, count, LANES):
        chances = _chances(load(columns, lane), start, end, window)
        store(columns, CHANCES * columns.shape[1] + lane, chances)
        expected += chances
    return float(total(expected))


@compiled
def node_loss(columns: Floats, count: int) -> float:
    loss = 0.0
    for j in range(count):
        chance, weight, score = (
            float(columns[CHANCES, j]),
            float(columns[WEIGHTS, j]),
            float(columns[POOLED, j]),
        )
        loss += weight * (max(score, 0.0) + math.log1p(math.exp(-abs(score)))) - chance * score
    return loss
