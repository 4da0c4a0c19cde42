"""The bigram tasks of Yu and Dredze (2015), on an encoder's vectors as they are.

The rules for ranks, ties and thresholds are those of the supervised tables, whose code applies them. It loads
only when one of these tasks runs, so that the base install can score rated pairs.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import CANDIDATES, Item, in_split
from phrasemill.evaluation.scores import Policy
from phrasemill.evaluation.tasks.method import Encoder, Measure, Method, Outcome
from phrasemill.text.features import Phrases
from phrasemill.text.vocabulary import Vocabulary

CANDIDATE_WORDS = 10_000


def _predict(
    kind: Literal["words", "binary", "choice"],
    measure: str,
    encoder: Encoder,
    items: Sequence[Item],
    split: str,
) -> Outcome | None:
    from phrasemill.evaluation.tuned.measures import outcomes
    from phrasemill.training.supervised.coding import CodedTask, Part
    from phrasemill.training.supervised.scorers import VectorScorer

    scored, training = in_split(items, split), in_split(items, "train")
    candidates = in_split(items, CANDIDATES)
    texts = list(dict.fromkeys(text for item in (*candidates, *scored, *training) for text in item.texts))
    vectors = np.pad(encoder.encode(texts), ((0, 1), (0, 0)))
    # Each text counts as one word, which is unknown (-1, the row of zeros) only if it has no vector.
    codes = np.where(vectors.any(axis=1), np.arange(len(vectors)), -1).astype(np.int32)
    places = {text: place for place, text in enumerate(texts)}

    def part(records: Sequence[Item]) -> Part:
        rows = np.array([[places[text] for text in record.texts] for record in records])
        labels = np.array([record.rating or 0 for record in records], np.float32)
        return Part(codes[rows[:, :-1] if kind == "choice" else rows], labels, codes[rows[:, -1]], rows[:, 1])

    nothing = np.zeros(0, np.int32)
    no_phrases = Phrases(nothing, nothing, np.zeros(1, np.int64), nothing)
    task = CodedTask(
        kind, Vocabulary(texts, np.zeros(0, np.int64), []), no_phrases, {}, codes[: len(candidates)]
    )
    asked = part(scored)
    if not task.can_score(asked).any() or (kind == "words" and not candidates):
        return None
    scorer, sizes = VectorScorer(lambda rows: vectors[rows]), [CANDIDATE_WORDS] * (kind == "words")
    credit = outcomes(scorer, task, asked, part(training) if training else asked, sizes)[measure]
    return Outcome(credit, np.ones(len(credit)))


_CREDIT = Measure("accuracy", statistics.mean_credit)
_CHOICE = Policy("may tie", "a text with no vector has cosine 0, and a tie with another word is wrong")
FIVE_CHOICES = Method(partial(_predict, "choice", "5-choice"), _CREDIT, _CHOICE)
TEN_CHOICES = Method(partial(_predict, "choice", "10-choice"), _CREDIT, _CHOICE)
DECISIONS = Method(
    partial(_predict, "binary", "accuracy"),
    _CREDIT,
    Policy("called true", "a pair of which one side has no vector is called true"),
)
RANKS = Method(
    partial(_predict, "words", "MRR@10k"),
    Measure("MRR@10k", statistics.mean_credit),
    Policy("no credit", "a pair of which one side has no vector scores 0"),
    candidates=CANDIDATE_WORDS,
)
