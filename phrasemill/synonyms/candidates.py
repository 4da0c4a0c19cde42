"""Pairs of terms that may mean the same, from spelling, the corpus's definitions and the vectors."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phrasemill.model.export import list_entries
from phrasemill.model.model import Model
from phrasemill.model.relations import ALIAS, APPOSED, Relations
from phrasemill.model.search import score_rows
from phrasemill.model.tensors import Floats
from phrasemill.synonyms.filter import Filter
from phrasemill.synonyms.forms import (
    are_spellings,
    differing,
    is_initials,
    is_search_term,
    is_turned_round,
    spelling_key,
    stems,
    term_key,
    words_of,
)
from phrasemill.synonyms.terms import Term, Terms

SPELLING, ABBREVIATION, PARAPHRASE = "spelling", "abbreviation", "paraphrase"
ORDINARY_WORDS = "abbreviations that are also common words"

_MOST_TERMS = 10_000
_COMMON_WORDS = 5_000
_NEIGHBOURS = 6
_SURROUNDINGS = 10
_CLOSENESS_WEIGHT = 0.4
_LEAST_SPELLING_COSINE = 0.1
_NOT_A_NAME = re.compile(r" (?:and|or|this|these|that) |^(?:type|form|kind)s? of |^(?:table|figure) \d")


@dataclass(frozen=True)
class Candidate:
    term: Term
    other: Term
    kind: str
    score: float
    evidence: str


class _Grounds(NamedTuple):
    kind: str
    score: float  # if the two are no closer than their surroundings
    evidence: str
    compared: tuple[str, str]


class Proposer:
    def __init__(self, model: Model, relations: Relations | None, min_count: int = 0) -> None:
        # A vector file has no counts.
        min_count *= bool(model.vocabulary.counts.any())
        self._model, self._min_count = model, min_count
        self._terms, self._filter = Terms(list_entries(model, "all", min_count)), Filter(model, relations)
        self._vectors = dict(zip(self._terms.rows, self._terms.vectors, strict=True))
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
                if is_near and len(spelling_key(term.key)) > 2 and are_spellings(term.key, other.key):
                    # Many analysers drop a possessive themselves.
                    least = 0.5 if words_of(term.key) == words_of(other.key) else 0.8
                    yield Candidate(
                        term, other, SPELLING, least + 0.2 * max(cosine, 0), f"cosine {cosine:.2f}"
                    )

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
        pairs = {*self._near_pairs(searched), *self._stated_pairs(terms)}
        grounds = {pair: found for pair in pairs if (found := self._grounds(pair[0].key, pair[1].key))}
        floors = self._floors({key for own in grounds.values() for key in own.compared})
        for (term, other), own in grounds.items():
            cosine, floor = self._cosine(*own.compared), sum(map(floors.__getitem__, own.compared)) / 2
            closeness = (cosine - floor) / max(1 - floor, 1e-6)
            if (score := min(own.score + _CLOSENESS_WEIGHT * closeness, 1)) < min_score:
                continue
            if reason := self._filter.objection(term.key, other.key):
                self._left_out[frozenset([term.key, other.key])] = reason
            else:
                yield Candidate(term, other, own.kind, score, f"{own.evidence}; cosine {cosine:.2f}")

    def _near_pairs(self, terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
        known = [term for term in terms if self._vectors[term.key].any()]
        nearest = self._terms.neighbours(self._stacked(term.key for term in known), _NEIGHBOURS)
        for term, rows in zip(known, nearest, strict=True):
            yield from ((term, self._terms.all[row]) for row in rows)

    def _stated_pairs(self, terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
        by_key = {term.key: term for term in terms}
        for keys in self._filter.stated:
            for key, other_key in (keys, keys[::-1]):
                if key in by_key and (other := self._terms.get(other_key)):
                    yield by_key[key], other

    def _grounds(self, first: str, second: str) -> _Grounds | None:
        """The best reason to think that two terms mean the same. Closeness alone is one only between terms
        of the same form, since a word lies close to every phrase about it."""
        keys = first, second
        if first == second or are_spellings(*keys) or _NOT_A_NAME.search(first) or _NOT_A_NAME.search(second):
            return None
        if self._filter.is_stated(*keys):
            if aliases := self._filter.times(ALIAS, *keys):
                return _Grounds(PARAPHRASE, 0.65, f"stated as another name: {aliases:,}", keys)
            asides = self._filter.times(APPOSED, *keys)
            return _Grounds(PARAPHRASE, 0.4 if asides > 1 else 0.25, f"in apposition: {asides:,}", keys)
        if is_turned_round(*keys):
            return _Grounds(PARAPHRASE, 0.3, "the same words", keys)
        if is_initials(first, second) or is_initials(second, first):
            return None if self._short_forms else _Grounds(ABBREVIATION, 0.4, "initials", keys)
        ours, theirs = differing(*keys)
        if len(ours) != 1 or len(theirs) != 1 or first.count(" ") != second.count(" "):
            return None
        words = ours[0], theirs[0]
        if not all(word in self._vectors and word not in self._short_forms for word in words):
            return None
        if words != keys:
            # Shared words raise a cosine by themselves, so phrases are compared where they differ.
            return _Grounds(PARAPHRASE, 0.3, f"{words[0]} for {words[1]}", words)
        tags = {self._filter.tag(word)[:2] for word in words} - {""}
        return _Grounds(PARAPHRASE, 0.1, "neighbours", keys) if len(tags) < 2 else None

    def _floors(self, keys: set[str]) -> dict[str, float]:
        """The cosine that each term's non-synonyms reach. It makes the scores of different models alike."""
        words, ordered = self._terms.vectors[: min(self._terms.words, _COMMON_WORDS)], sorted(keys)
        place = len(words) - 1 - _SURROUNDINGS
        rows = score_rows(self._stacked(ordered), words)
        floors = (float(np.partition(scores, place)[place]) if place >= 0 else 0.0 for scores in rows)
        return dict(zip(ordered, floors, strict=True))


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
