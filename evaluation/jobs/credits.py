"""What a model or a baseline earns on each item of a job, as an array of [items, measures]."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, cast

import numpy as np

from phrasemill.evaluation.jobs.judged_queries import Search
from phrasemill.evaluation.jobs.known_matches import Matching
from phrasemill.evaluation.jobs.measures import DEPTH, listed_credit, match_credit, ndcg
from phrasemill.evaluation.statistics import Floats as Credits
from phrasemill.model.matching.matcher import Matcher
from phrasemill.model.model import Model
from phrasemill.model.search import unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.search.keywords import KeywordIndex, keywords
from phrasemill.search.ranking import Ranker
from phrasemill.text.abbreviations import Abbreviation

Job = Matching | Search
Encode = Callable[[Sequence[str]], Floats]

_SCORES_AT_ONCE = 1 << 23
_TERMS_AT_ONCE = 2048


def model_credits(job: Job, model: Model) -> Credits:
    """By the calls behind `phrasemill match` and `phrasemill search`."""
    if isinstance(job, Matching):
        return _matcher_credits(job, model.matcher(job.dictionary))
    return _ranker_credits(job, Ranker.build(model, job.documents))


def lexical_credits(job: Job) -> Credits:
    """Character-trigram TF-IDF for matching, and BM25 for search."""
    if isinstance(job, Matching):
        from sklearn.feature_extraction.text import TfidfVectorizer

        trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        names, terms = trigrams.fit_transform(_names(job)).T.tocsr(), trigrams.transform(job.terms)
        return _name_credits(job, lambda rows: (terms[rows] @ names).toarray())
    index = KeywordIndex.build(job.documents)
    found = (index.scores(keywords(query)) for query in job.queries)
    return _search_credits(job, (np.where(scores > 0, scores, -np.inf) for scores in found))


def cosine_credits(job: Job, encode: Encode) -> Credits:
    if isinstance(job, Matching):
        names, terms = unit_rows(encode(_names(job))), unit_rows(encode(job.terms))
        return _name_credits(job, lambda rows: terms[rows] @ names.T)
    documents = unit_rows(encode(job.documents))
    return _search_credits(job, (documents @ query for query in unit_rows(encode(job.queries))))


def fused_credits(
    job: Job, encode: Encode, abbreviations: Sequence[Abbreviation], weight: float | None = None
) -> Credits:
    """Another encoder in our model's place. With BM25's `weight`, search only fuses two z-scores."""
    if isinstance(job, Matching):
        return _matcher_credits(job, Matcher(job.dictionary, encode, abbreviations))
    # Thinning a document's repeated words suits a sum of words, and would only harm an encoder that reads.
    vectors = unit_rows(encode(job.documents)).T
    stand_in = cast(Model, _AsModel(encode, len(vectors)))
    ranker = Ranker.build(stand_in, job.documents, vectors)
    return _ranker_credits(job, replace(ranker, weight=weight, shortlisted=0) if weight else ranker)


@dataclass(frozen=True)
class _AsModel:
    """As much of a `Model` as a `Ranker` uses."""

    function: Encode
    dimension: int

    def encode(self, texts: Any, *, normalize: bool = False) -> Floats:
        vectors = self.function([*texts])
        return unit_rows(vectors) if normalize else vectors


def _names(job: Matching) -> list[str]:
    return [*chain.from_iterable(job.dictionary.names_by_id().values())]


def _name_credits(job: Matching, scores_of: Callable[[slice], Floats]) -> Credits:
    """An id has the score of its best name. `scores_of` gives some terms' scores with all the `_names`."""
    names = job.dictionary.names_by_id()
    places, sizes = {key: place for place, key in enumerate(names)}, np.array([*map(len, names.values())])
    step, credits = max(_SCORES_AT_ONCE // int(sizes.sum()), 1), []
    for rows in (slice(start, start + step) for start in range(0, len(job.terms), step)):
        # Equal texts must tie, whatever the order in which their products were summed.
        by_id = np.maximum.reduceat(scores_of(rows), sizes.cumsum() - sizes, axis=1).round(6)
        for scores, right in zip(by_id, job.right[rows], strict=True):
            credits.append(match_credit(scores, [places[key] for key in right]))
    return np.array(credits)


def _matcher_credits(job: Matching, matcher: Matcher) -> Credits:
    ids, credits = len(job.dictionary.names_by_id()), []
    for rows in (slice(start, start + _TERMS_AT_ONCE) for start in range(0, len(job.terms), _TERMS_AT_ONCE)):
        for matches, right in zip(matcher.match(job.terms[rows], DEPTH), job.right[rows], strict=True):
            credits.append(listed_credit([(match.id, match.score) for match in matches], right, ids))
    return np.array(credits)


def _ranker_credits(job: Search, ranker: Ranker) -> Credits:
    found = map(ranker.scores, job.queries)
    return _search_credits(job, (np.where((s.cosine == 0) & (s.bm25 == 0), -np.inf, s.fused) for s in found))


def _search_credits(job: Search, scores: Iterator[Floats]) -> Credits:
    return np.array([[ndcg(own, gains)] for own, gains in zip(scores, job.gains, strict=True)])
