"""`a` is to `b` as `c` is to what? By 3CosMul (Levy and Goldberg 2014), over the whole vocabulary."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import Item, in_split
from phrasemill.evaluation.scores import Policy
from phrasemill.evaluation.tasks.method import Encoder, Lexicon, Measure, Method, Outcome, Vectors
from phrasemill.model.search import unit_rows

_EPSILON = 0.001
_CANDIDATES_AT_ONCE = 8192


def solve(vectors: Vectors, questions: NDArray[np.intp]) -> NDArray[np.intp]:
    """The best word for each row (a, b, c) of word numbers, other than those three."""
    asked, places = np.unique(questions, return_inverse=True)
    asked_units = unit_rows(vectors[asked])
    pairs, pair_of = np.unique(places[:, :2], axis=0, return_inverse=True)
    groups = [np.flatnonzero(pair_of == number) for number in range(len(pairs))]
    answers, best = np.full(len(questions), -1), np.zeros(len(questions), np.float32)
    for start in range(0, len(vectors), _CANDIDATES_AT_ONCE):
        similarities = (1 + asked_units @ unit_rows(vectors[start : start + _CANDIDATES_AT_ONCE]).T) / 2
        # With no similarity to itself, a question's `b` or `c` cannot win; `a` is ruled out below.
        here = np.flatnonzero((asked >= start) & (asked < start + _CANDIDATES_AT_ONCE))
        similarities[here, asked[here] - start] = 0
        for (a, b), group in zip(pairs, groups, strict=True):
            ratios = similarities[b] / (similarities[a] + _EPSILON)
            if 0 <= asked[a] - start < len(ratios):
                ratios[asked[a] - start] = 0
            scores = similarities[places[group, 2]]
            scores *= ratios
            winners = scores.argmax(axis=1)
            top = scores[np.arange(len(group)), winners]
            better = top > best[group]
            answers[group[better]], best[group[better]] = start + winners[better], top[better]
    return answers


def _predict(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome | None:
    if not hasattr(encoder, "vocabulary"):
        return None
    model = cast("Lexicon", encoder)
    index, vectors = model.vocabulary.rows_by_key, model.word_vectors
    if len(index) < len(vectors):  # A vector file's `Queen` must not compete with its `queen`.
        index, vectors = {key: place for place, key in enumerate(index)}, vectors[[*index.values()]]
    words = np.array(
        [[index.get(word.lower(), -1) for word in item.texts] for item in in_split(items, split)]
    )
    answerable = (words >= 0).all(axis=1)
    if not answerable.any():
        return None
    predicted = np.full(len(words), np.nan)
    predicted[answerable] = solve(vectors, words[answerable, :3])
    return Outcome(predicted, words[:, 3].astype(np.float64))


ANALOGIES = Method(
    _predict,
    Measure("accuracy", statistics.accuracy),
    Policy("left out", "only questions that every ranked row can answer are scored"),
    reads_vocabulary=True,
)
