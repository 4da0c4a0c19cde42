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
        words = term.key.split(" ")
        # The cheap test goes first, but only neighbours that pass the filter may use up the overlap.
        is_variant, is_repeat = repeats(words, len(scores) if overlap else 0), repeats(words, overlap)
        nearest = (terms.all[row] for row, _ in islice(ranked(scores, threshold), _NEIGHBOURS_TRIED * count))
        passing = (
            other.text
            for other in nearest
            if not is_variant(theirs := other.key.split(" "))
            and not judge.objection(term.key, other.key)
            and not is_repeat(theirs)
        )
        if others := list(islice(passing, count)):
            yield term.text, others
