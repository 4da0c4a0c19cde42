"""One query's credit. Where scores tie, it is the mean over every order of the tied, so no order helps."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from phrasemill.model.tensors import Floats

MATCH_MEASURES, SEARCH_MEASURES = ("accuracy@1", "MRR"), ("nDCG@10",)
DEPTH = 100
"""A match that is ranked lower earns nothing."""

_DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def match_credit(scores: Floats, right: Sequence[int]) -> tuple[float, float]:
    """Accuracy@1 and reciprocal rank, from every id's score and the places of the right ones."""
    own = scores[right]
    best = own.max()
    return _first_right(int((scores > best).sum()), int((scores == best).sum()), int((own == best).sum()))


def listed_credit(
    found: Sequence[tuple[str, float]], right: Collection[str], ids: int
) -> tuple[float, float]:
    """The same from the best ids and their scores, of which `DEPTH` were asked for."""
    best = next((score for key, score in found if key in right), None)
    if best is None:
        return 0.0, 0.0
    above, tied = sum(score > best for _, score in found), [key for key, score in found if score == best]
    # A tie that the list cuts short may hold all the other ids.
    size = ids - above if above + len(tied) == DEPTH else len(tied)
    return _first_right(above, size, sum(key in right for key in tied))


def _first_right(above: int, tied: int, right: int) -> tuple[float, float]:
    reciprocal, none_yet = 0.0, 1.0
    for place in range(min(tied - right + 1, DEPTH - above)):
        share = right / (tied - place)
        reciprocal += none_yet * share / (above + place + 1)
        none_yet *= 1 - share
    return 0.0 if above else right / tied, reciprocal


def ndcg(scores: Floats, gains: Mapping[int, float]) -> float:
    """At 10, with the grade as the gain, as in trec_eval. A document with the score -inf is no hit."""
    total = 0.0
    for place, gain in gains.items():
        if (score := scores[place]) > -np.inf and (above := int((scores > score).sum())) < len(_DISCOUNTS):
            tied = int((scores == score).sum())
            total += gain * _DISCOUNTS[above : above + tied].sum() / tied
    best = sorted(gains.values(), reverse=True)[: len(_DISCOUNTS)]
    return float(total / (_DISCOUNTS[: len(best)] @ best))
