"""Rated pairs on which Paperno et al. (2014) add two shallow cues to PLF's cosine. No other row gets them."""

from collections.abc import Sequence

import numpy as np
import Stemmer

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import Item, in_split
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tasks.method import Encoder, Outcome
from phrasemill.evaluation.tasks.similarity import TEXT_PEARSON, pair_cosines


def shallow_cues(pairs: Sequence[Item]) -> Floats:
    """Word overlap, as Dice's coefficient of the stems without stop words, and the difference in length."""
    from phrasemill.search.keywords import keywords  # it is slow to import, and few runs have PLF

    stem, cues = Stemmer.Stemmer("english").stemWords, []
    for pair in pairs:
        first, second = (set(stem(keywords(text))) for text in pair.texts)
        lengths = [len(text.split()) for text in pair.texts]
        cues.append((2 * len(first & second) / max(len(first) + len(second), 1), max(lengths) - min(lengths)))
    return np.array(cues, np.float64)


def _regress(features: Floats, ratings: Floats) -> Floats:
    """Fitted on the first rows, which have `ratings`. Gives the predictions for the others."""
    features = np.column_stack([features, np.ones(len(features))])
    weights = np.linalg.lstsq(features[: len(ratings)], ratings, rcond=None)[0]
    return np.asarray(features[len(ratings) :] @ weights)


def _predict(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome | None:
    training, scored = in_split(items, "train"), in_split(items, split)
    if not (training and getattr(encoder, "uses_cues", False)):
        return TEXT_PEARSON.predict(encoder, items, split)
    ratings, gold = (np.array([pair.rating for pair in part], np.float64) for part in (training, scored))
    cosines, cues = pair_cosines(encoder, training + scored), shallow_cues(training + scored)

    def shown(predicted: Floats) -> str:
        (value,) = statistics.pearson(predicted, gold, np.ones((1, len(gold))))
        return "n/a" if np.isnan(value) else f"{100 * value:.1f}"

    note = (
        f"adds word overlap and length difference to its cosine, by a regression on {len(training):,} "
        f"training pairs of MSRvid; no other row does. Its cosine alone scores "
        f"{shown(cosines[len(training) :])}, and those two cues alone {shown(_regress(cues, ratings))}"
    )
    return Outcome(_regress(np.column_stack([cosines, cues]), ratings), gold, note)


TEXT_PEARSON_WITH_CUES = TEXT_PEARSON._replace(predict=_predict)
