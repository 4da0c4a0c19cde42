"""Each record's outcome under each measure. No outcome depends on where the right answer is listed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import digamma

from phrasemill.evaluation import statistics
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tuned.results import MAIN_MEASURES, mrr_name
from phrasemill.settings.supervised import MAIN_CANDIDATES
from phrasemill.training.supervised.coding import CodedTask, Part
from phrasemill.training.supervised.scorers import Scorer

# Scores this close differ by rounding alone. A sum of two unit vectors is equally near both.
_TIE = 2e-6


def reciprocal_ranks(scorer: Scorer, task: CodedTask, part: Part, sizes: Sequence[int]) -> dict[str, Floats]:
    """The target against the first N candidates. A tie counts as its mean over all ways to break it."""
    usable = np.flatnonzero(task.can_score(part))
    sources, candidates = part.items[usable, 0], task.candidates[: max(sizes)]
    targets = scorer.similarity(sources, part.items[usable, 1])
    better, level = np.zeros((2, len(sizes), len(usable)))
    rows = zip(scorer.similarities(sources, candidates), targets, part.places[usable], strict=True)
    for number, (scores, own, place) in enumerate(rows):
        if 0 <= place < len(scores):
            scores[place] = -np.inf
        above, reaching = scores > own + _TIE, scores >= own - _TIE
        for row, size in enumerate(sizes):
            better[row, number], level[row, number] = (
                np.count_nonzero(above[:size]),
                np.count_nonzero(reaching[:size]),
            )
    ranks = np.zeros((len(sizes), len(part.items)))
    ranks[:, usable] = (digamma(level + 2) - digamma(better + 1)) / (level + 1 - better)
    return dict(zip(map(mrr_name, sizes), ranks, strict=True))


def choice_credit(scores: Floats, swapped: Floats) -> dict[str, Floats]:
    """`scores` [records, choices] have the answer first; `swapped` are those of the reversed phrase.

    A tie with another word is wrong. With ten choices, ties with reversed phrases share the credit.
    """
    answers = scores[:, :1]
    margin = _TIE * np.maximum(np.abs(answers), 1)
    five = (scores[:, 1:] < answers - margin).all(axis=1)
    unbeaten = five & (swapped <= answers + margin).all(axis=1)
    return {
        "5-choice": five.astype(np.float64),
        "10-choice": unbeaten / (1 + (swapped >= answers - margin).sum(axis=1)),
    }


def best_threshold(scores: Floats, labels: Floats) -> float:
    """The cut with most right answers, when scores from it upwards count as true."""
    values, groups = np.unique(scores, return_inverse=True)
    gains = np.concatenate([[0], np.cumsum(np.bincount(groups, 1 - 2 * labels, len(values)))])
    return float(np.concatenate([[-np.inf], (values[:-1] + values[1:]) / 2, [np.inf]])[gains.argmax()])


def fitted_threshold(scorer: Scorer, task: CodedTask, training: Part) -> float:
    """Trained rows fit theirs too: the offset that SGD ends on is noisy."""
    known = training.take(np.flatnonzero(task.can_score(training)))
    scores = scorer.score(known.items[:, 0], known.items[:, 1]).astype(np.float64)
    return best_threshold(scores, known.labels.astype(np.float64))


def _right_decisions(scorer: Scorer, task: CodedTask, part: Part, training: Part) -> Floats:
    """A pair that cannot be scored counts as true, as in the authors' program."""
    threshold = fitted_threshold(scorer, task, training)
    is_true = (scorer.score(part.items[:, 0], part.items[:, 1]) >= threshold) | ~task.can_score(part)
    return np.asarray(is_true == part.labels, np.float64)


def outcomes(
    scorer: Scorer, task: CodedTask, part: Part, training: Part, sizes: Sequence[int]
) -> dict[str, Floats]:
    """By measure. `training` sets the threshold of decisions; ranks are taken at `sizes`."""
    if task.kind == "binary":
        return {"accuracy": _right_decisions(scorer, task, part, training)}
    if task.kind == "rated":
        return {"pearson": scorer.similarity(part.items[:, 0], part.items[:, 1]).astype(np.float64)}
    found = {}
    if task.kind == "choice":
        scores, swapped = (
            np.stack(
                [scorer.score(sources, choices) for choices in part.items.T[1:]], axis=1, dtype=np.float64
            )
            for sources in (part.items[:, 0], part.swapped)
        )
        found = choice_credit(scores, swapped)
    return found | (reciprocal_ranks(scorer, task, part, sizes) if sizes else {})


def summarise(measure: str, found: Floats, labels: Floats, weights: Floats) -> Floats:
    """The score × 100 under each row of `weights`, as `statistics` resamples."""
    if measure == "pearson":
        return 100 * statistics.pearson(found, labels, weights)
    return 100 * (weights @ found) / len(found)


def development_score(scorer: Scorer, task: CodedTask, part: Part, training: Part) -> float:
    """The task's main measure, or minus infinity where it is undefined."""
    measure = MAIN_MEASURES[task.kind]
    sizes = [MAIN_CANDIDATES] if task.kind in ("words", "phrases") else []
    found = outcomes(scorer, task, part, training, sizes)[measure]
    (score,) = summarise(measure, found, part.labels.astype(np.float64), np.ones((1, len(found))))
    return -np.inf if np.isnan(score) else float(score)
