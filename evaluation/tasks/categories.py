"""Concept categorisation: cluster the words into as many groups as there are classes, and measure purity.

The clustering follows CLUTO's `rbr`: repeated bisection, then refinement of all clusters together. Both
maximise criterion I2, the summed lengths of each cluster's sum of unit vectors.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import Item, in_split
from phrasemill.evaluation.scores import Policy
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tasks.method import Encoder, Measure, Method, Outcome, Vectors, encode_items

Labels = NDArray[np.intp]

_TRIALS = 10
_LEAST_GAIN = 1e-6
_NO_CLASS = -1


def repeated_bisection(units: Vectors, count: int) -> Labels:
    """A cluster number for each unit vector."""
    cosines = units.astype(np.float64) @ units.T
    random = np.random.default_rng(0)
    labels = np.zeros(len(units), np.intp)
    splits = [_best_split(cosines, np.arange(len(units)), random)]
    for new in range(1, min(count, len(units))):
        old = max(range(new), key=lambda cluster: splits[cluster][0])
        labels[splits[old][1]] = new
        splits[old] = _best_split(cosines, np.flatnonzero(labels == old), random)
        splits.append(_best_split(cosines, np.flatnonzero(labels == new), random))
    return _refine(cosines, labels)[1]


def _best_split(cosines: Floats, members: Labels, random: np.random.Generator) -> tuple[float, Labels]:
    """The gain in I2 from the best of several bisections, and the members that leave."""
    if len(members) < 2:
        return -np.inf, members
    within = cosines[np.ix_(members, members)]
    trials = []
    for _ in range(_TRIALS):
        seeds = random.choice(len(members), 2, replace=False)
        sides = within[:, seeds].argmax(axis=1)
        sides[seeds] = 0, 1
        trials.append(_refine(within, sides))
    criterion, sides = max(trials, key=lambda trial: trial[0])
    return criterion - np.sqrt(max(within.sum(), 0)), members[sides == 1]


def _refine(cosines: Floats, labels: Labels) -> tuple[float, Labels]:
    """Keep making the one move of a word that raises I2 most. Gives I2 and the labels."""
    labels, words = labels.copy(), np.arange(len(labels))
    clusters = labels.max() + 1
    dots = cosines @ np.eye(clusters)[labels]  # of each word with each cluster's sum
    own = cosines.diagonal()
    while True:
        squares = np.bincount(labels, dots[words, labels], clusters)
        lengths = np.sqrt(squares.clip(0))
        leaving = np.sqrt((squares[labels] - 2 * dots[words, labels] + own).clip(0)) - lengths[labels]
        gains = np.sqrt((squares + 2 * dots + own[:, None]).clip(0)) - lengths + leaving[:, None]
        gains[words, labels] = 0
        word, target = divmod(int(gains.argmax()), clusters)
        if gains[word, target] < _LEAST_GAIN:
            return float(lengths.sum()), labels
        dots[:, labels[word]] -= cosines[word]
        dots[:, target] += cosines[word]
        labels[word] = target


def _predict(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome | None:
    """Each word is given its cluster's commonest class, so that accuracy is purity."""
    words = in_split(items, split)
    classes, gold = np.unique([str(word.label) for word in words], return_inverse=True)
    units = encode_items(encoder, words)[:, 0]
    known = np.flatnonzero(units.any(axis=1))
    if len(known) <= len(classes):  # a word a cluster is pure, whatever the vectors
        return None
    labels = repeated_bisection(units[known], len(classes))
    predicted = np.full(len(words), _NO_CLASS, np.float64)
    for cluster in np.unique(labels):
        members = known[labels == cluster]
        predicted[members] = np.bincount(gold[members]).argmax()
    return Outcome(predicted, gold.astype(np.float64))


CATEGORIES = Method(
    _predict,
    Measure("purity", statistics.accuracy),
    Policy("wrong", "a word with no vector counts as an error"),
)
