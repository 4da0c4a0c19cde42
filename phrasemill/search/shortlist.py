"""A closer look at a query's best documents, for what one vector of a whole document blurs."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from phrasemill.model.model import Model
from phrasemill.model.tensors import Floats
from phrasemill.search.keywords import keywords

SIZE = 15  # more would take a query past twice the time of BM25

_SENTENCE_WEIGHT, _WORD_WEIGHT, _AGREEMENT_WEIGHT = 0.7, 0.7, 0.5
# These bound a query's time, however long the documents are.
_MOST_CHARACTERS, _MOST_QUERY_WORDS = 2500, 64
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")


def closer_look(
    model: Model,
    query: Floats,
    rarities: dict[str, float],
    texts: Sequence[str],
    vectors: Floats,
    scores: Floats,
) -> Floats:
    """A weighted sum of three cosines for each text.

    `rarities` has the query's keywords, `vectors` a row for each text, and `scores` their scores so far.
    """
    openings = [text[:_MOST_CHARACTERS] for text in texts]
    sentences = [_SENTENCE_END.split(text) for text in openings]
    found = _SENTENCE_WEIGHT * _best_cosines(model, sentences, query[None])[:, 0]
    if words := [*rarities][:_MOST_QUERY_WORDS]:
        weights = np.array([rarities[word] for word in words], np.float32)
        nearest = _best_cosines(model, [*map(keywords, openings)], model.encode(words, normalize=True))
        found += _WORD_WEIGHT * nearest @ (weights / weights.sum())
    # Relevant documents resemble one another, so the leaders vouch for their neighbours.
    votes = np.exp(scores - scores.max())
    found += _AGREEMENT_WEIGHT * vectors @ (votes / votes.sum() @ vectors)
    return found


def _best_cosines(model: Model, parts: Sequence[Sequence[str]], targets: Floats) -> Floats:
    """[texts, targets]: the cosine of each text's nearest part, or 0."""
    places = {part: place for place, part in enumerate(dict.fromkeys(chain([""], *parts)))}
    cosines = model.encode([*places], normalize=True) @ targets.T
    cosines[0] = 0
    return np.array([cosines[[0, *map(places.__getitem__, own)]].max(axis=0) for own in parts])
