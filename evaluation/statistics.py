"""Scores under the bootstrap.

A resample is a row of weights: how often it drew each item. Every metric takes all the rows at once and
gives a value for each, or NaN where it is undefined.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Metric = Callable[[Floats, Floats, Floats], Floats]
"""Takes predictions [items], gold values [items] and weights [resamples, items]."""

RESAMPLES = 2000
SIGNIFICANCE = 0.05
# A handful of items can agree in every resample by chance, so they get no interval and no test.
FEWEST_ITEMS = 20
# Below this variance, values differ by float32 rounding alone.
_NO_VARIANCE = 1e-13
_WEIGHTS_AT_ONCE = 1 << 21


def resample_weights(items: int, seed: int = 0) -> Iterator[Floats]:
    """Always the same for a number of items and a seed. They come in blocks, to bound the memory."""
    random, size = np.random.default_rng(seed), max(_WEIGHTS_AT_ONCE // items, 1)
    for start in range(0, RESAMPLES, size):
        weights = np.empty((min(size, RESAMPLES - start), items))
        for row in weights:
            row[:] = np.bincount(random.integers(items, size=items), minlength=items)
        yield weights


def bootstrap(
    scores: Mapping[str, Callable[[Floats], Floats]], items: int, seed: int = 0
) -> dict[str, Floats]:
    """Each function's score under the same resamples, which pairs them. Too few items give none."""
    if not scores or items < FEWEST_ITEMS:
        return {}
    blocks = [[score(weights) for score in scores.values()] for weights in resample_weights(items, seed)]
    return dict(zip(scores, np.concatenate(blocks, axis=1), strict=True))


def accuracy(predicted: Floats, gold: Floats, weights: Floats) -> Floats:
    shares: Floats = weights @ (predicted == gold).astype(np.float64) / len(gold)
    return shares


def mean_credit(credit: Floats, _: Floats, weights: Floats) -> Floats:
    means: Floats = weights @ credit / len(credit)
    return means


def pearson(predicted: Floats, gold: Floats, weights: Floats) -> Floats:
    x, y = predicted - predicted.mean(), (gold - gold.mean()) / (gold.std() or 1.0)
    mean_x, mean_y, xx, yy, xy = np.stack([x, y, x * x, y * y, x * y]) @ weights.T / len(gold)
    return _correlation(xy - mean_x * mean_y, xx - mean_x**2, yy - mean_y**2)


def spearman(predicted: Floats, gold: Floats, weights: Floats) -> Floats:
    x, y = _centred_ranks(predicted, weights), _centred_ranks(gold, weights)
    return _correlation(*(np.einsum("ri,ri,ri->r", weights, a, b) for a, b in ((x, y), (x, x), (y, y))))


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    """Each item's rank in each resample, less the mean rank. Ties share their mean."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    drawn = np.add.reduceat(weights[:, np.argsort(groups)], sizes.cumsum() - sizes, axis=1)
    ranks: Floats = (drawn.cumsum(axis=1) - (drawn + len(values)) / 2)[:, groups]
    return ranks


def _correlation(covariance: Floats, variance_x: Floats, variance_y: Floats) -> Floats:
    defined = (variance_x > _NO_VARIANCE) & (variance_y > _NO_VARIANCE)
    correlations: Floats = covariance / np.sqrt(np.where(defined, variance_x * variance_y, np.nan))
    return correlations.clip(-1, 1)


def interval(replicates: Floats) -> tuple[float, float]:
    """The central 95% of the resamples in which the value is defined."""
    low, high = np.nanquantile(replicates, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
    return float(low), float(high)


def p_value(differences: Floats) -> float:
    """Two-sided: how often the difference of two models, resampled together, reaches or crosses zero."""
    defined = differences[~np.isnan(differences)].round(12)
    crossings = min(int((defined <= 0).sum()), int((defined >= 0).sum()))
    return min(1.0, 2 * (crossings + 1) / (len(defined) + 1))
