"""Pairs of terms that may mean the same, from spelling, the corpus's definitions and the vectors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from phrasemill.model.export import list_entries
from phrasemill.model.model import Model
from phrasemill.model.relations import Relations
from phrasemill.model.search import score_rows
from phrasemill.model.tensors import Floats
from phrasemill.synonyms.filter import Filter
from phrasemill.synonyms.forms import (
    are_spellings,
    differing,
    is_search_term,
    spelling_key,
    stems,
    term_key,
)
from phrasemill.synonyms.terms import Term, Terms

SPELLING, ABBREVIATION, PARAPHRASE = "spelling", "abbreviation", "paraphrase"
ORDINARY_WORDS = "abbreviations that are also common words"

_MOST_TERMS = 20_000
_NEIGHBOURS = 8
_SURROUNDINGS = 10
_LEAST_SPELLING_COSINE = 0.1


@dataclass(frozen=True)
class Candidate:
    term: Term
    other: Term
    kind: str
    score: float
    evidence: str


class Proposer:
    def __init__(self, model: Model, relations: Relations | None, min_count: int = 0) -> None:
        self._model, self._min_count = model, min_count
        self._terms, self._filter = Terms(list_entries(model, "all", min_count)), Filter(model, relations)
        self._vectors = dict(zip(self._terms.rows, self._terms.vectors, strict=True))
        self._floors: dict[str, float] = {}
        self._left_out: dict[frozenset[str], str] = {}
        self._short_forms = {term_key(found.short) for found in model.abbreviations}

    @property
    def left_out(self) -> Counter[str]:
        """By reason, the pairs that would have been candidates."""
        return Counter(self._left_out.values())

    def propose(self, texts: Sequence[str] | None, count: int, min_score: float) -> list[Candidate]:
        """Best first, for `texts` or else for the corpus's own terms."""
        terms = self._terms.all if texts is None else self._given(texts)
        # Time grows with the product of the two lists.
        nouns = [term for term in terms if self._filter.tag(term.key)[:2] in ("NN", "")]
        searched = sorted(nouns, key=lambda term: -term.occurrences)[:_MOST_TERMS] if texts is None else terms
        found = [
            *self._spellings(terms),
            *self._abbreviations(None if texts is None else terms),
            *self._paraphrases(terms, searched, min_score),
        ]
        if texts is None:
            found = [*map(_commoner_first, found)]
        return _best([own for own in found if own.score >= min_score], count)

    def _given(self, texts: Sequence[str]) -> list[Term]:
        keyed = {term_key(text): text for text in reversed(texts)}
        unlisted = [key for key in keyed if key not in self._vectors]
        vectors, unknown = self._model.encode(
            [keyed[key] for key in unlisted], normalize=True, return_unknown=True
        )
        # A term that is known only in part would get the synonyms of that part.
        self._vectors |= {
            key: row * (not words) for key, row, words in zip(unlisted, vectors, unknown, strict=True)
        }
        return [Term(text, key, self._filter.count(key)) for key, text in reversed(keyed.items())]

    def _cosine(self, first: str, second: str) -> float:
        return float(self._vectors[first] @ self._vectors[second])

    def _stacked(self, keys: Iterable[str]) -> Floats:
        return np.array([self._vectors[key] for key in keys], np.float32).reshape(-1, self._model.dimension)

    def _spellings(self, terms: Sequence[Term]) -> Iterator[Candidate]:
        spelt = defaultdict(list)
        for term in self._terms.all:
            spelt[spelling_key(term.key)].append(term)
        for term in terms:
            for other in spelt.get(spelling_key(term.key), ()):
                cosine = self._cosine(term.key, other.key)
                is_near = cosine >= _LEAST_SPELLING_COSINE or term.key not in self._terms.rows
                if is_near and are_spellings(term.key, other.key):
                    yield Candidate(term, other, SPELLING, 0.8 + 0.2 * max(cosine, 0), f"cosine {cosine:.2f}")

    def _abbreviations(self, terms: Sequence[Term] | None) -> Iterator[Candidate]:
        meanings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for found in self._model.abbreviations:
            meanings[term_key(found.short)][stems(term_key(found.long))] += found.count
        given = {spelling_key(term.key): term for term in terms or ()}
        for found in self._model.abbreviations:
            short, long = (Term(text, key := term_key(text), self._filter.count(key)) for text in found[:2])
            long = long._replace(occurrences=max(long.occurrences, found.count))
            if short.occurrences < (max(self._min_count, 1) if terms is None else 0):
                continue
            pairs = [(short, long)] if terms is None else []
            pairs += [
                (own, b) for a, b in ((short, long), (long, short)) if (own := given.get(spelling_key(a.key)))
            ]
            if pairs and not is_search_term(short.key, self._filter.tag(short.key)):
                self._left_out[frozenset([short.key, long.key])] = ORDINARY_WORDS
                continue
            own_times, all_times = meanings[short.key][stems(long.key)], meanings[short.key].total()
            score = own_times / (all_times + 0.5) * (0.95 + 0.05 * found.count / own_times)
            evidence = f"{found.count:,} of the {all_times:,} definitions of {found.short}"
            yield from (Candidate(term, other, ABBREVIATION, score, evidence) for term, other in pairs)

    def _paraphrases(
        self, terms: Sequence[Term], searched: Sequence[Term], min_score: float
    ) -> Iterator[Candidate]:
        nearest = self._terms.neighbours(self._stacked(term.key for term in searched), _NEIGHBOURS)
        pairs = [
            (term, self._terms.all[row])
            for term, rows in zip(searched, nearest, strict=True)
            if self._vectors[term.key].any()
            for row in rows
        ]
        by_key = {term.key: term for term in terms}
        for keys in self._filter.stated:
            for key, other_key in (keys, keys[::-1]):
                if key in by_key and (other := self._terms.get(other_key)):
                    pairs.append((by_key[key], other))
        parts = {pair: self._parts(*pair) for pair in pairs if pair[0].key != pair[1].key}
        self._measure_floors({key for keys in parts.values() for key in keys})
        for (term, other), keys in parts.items():
            if (own := self._paraphrase(term, other, keys)) and own.score >= min_score:
                if reason := self._filter.objection(term.key, other.key):
                    self._left_out[frozenset([term.key, other.key])] = reason
                else:
                    yield own

    def _parts(self, term: Term, other: Term) -> tuple[str, str]:
        """Shared words raise a cosine by themselves, so two phrases are compared where they differ."""
        ours, theirs = map(" ".join, differing(term.key, other.key))
        return (ours, theirs) if ours in self._vectors and theirs in self._vectors else (term.key, other.key)

    def _measure_floors(self, keys: set[str]) -> None:
        """A term's floor is a cosine that its non-synonyms reach: that of its tenth nearest word."""
        words = self._terms.vectors[: self._terms.words]
        ordered = sorted(keys)
        for key, scores in zip(ordered, score_rows(self._stacked(ordered), words), strict=True):
            place = len(scores) - 1 - _SURROUNDINGS
            self._floors[key] = float(np.partition(scores, place)[place]) if place >= 0 else 0.0

    def _paraphrase(self, term: Term, other: Term, parts: tuple[str, str]) -> Candidate | None:
        raise NotImplementedError


def _commoner_first(own: Candidate) -> Candidate:
    if own.kind == ABBREVIATION or (-own.term.occurrences, own.term.key) <= (
        -own.other.occurrences,
        own.other.key,
    ):
        return own
    return Candidate(own.other, own.term, own.kind, own.score, own.evidence)


def _best(candidates: Iterable[Candidate], count: int) -> list[Candidate]:
    """A term gets one inflection of a candidate: `tumours` goes with `tumors`, and not also with `tumor`."""
    chosen: list[Candidate] = []
    taken: set[tuple[str, tuple[str, ...]]] = set()
    counts: Counter[str] = Counter()
    for own in sorted(candidates, key=lambda own: (-own.score, own.term.key, own.other.key)):
        links = [(own.term.key, stems(own.other.key)), (own.other.key, stems(own.term.key))]
        if taken.isdisjoint(links) and counts[own.term.key] < count:
            taken.update(links)
            counts[own.term.key] += 1
            chosen.append(own)
    return chosen
