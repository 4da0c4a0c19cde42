"""Rules that nobody has reviewed: each term's nearest neighbours, less those that the filter objects to."""

from collections.abc import Iterator
from itertools import islice

from phrasemill.model.search import ranked, score_rows
from phrasemill.model.variants import repeats
from phrasemill.synonyms.filter import Filter
from phrasemill.synonyms.terms import Terms

# For each synonym wanted. Without a limit, a low threshold would have the filter look at every pair.
_NEIGHBOURS_TRIED = 40


def neighbour_rules(
    terms: Terms, judge: Filter, threshold: float, count: int, overlap: int
) -> Iterator[tuple[str, list[str]]]:
    for term, scores in zip(terms.all, score_rows(terms.vectors, terms.vectors), strict=True):
        is_repeat = repeats(term.key.split(" "), overlap)
        nearest = (terms.all[row] for row, _ in islice(ranked(scores, threshold), _NEIGHBOURS_TRIED * count))
        passing = (
            other.text
            for other in nearest
            if not judge.objection(term.key, other.key) and not is_repeat(other.key.split(" "))
        )
        if others := list(islice(passing, count)):
            yield term.text, others
