"""Each term to its best ids in a dictionary."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.expansion import Expander
from phrasemill.model.matching.scoring import Encode, Scored, Scorer
from phrasemill.model.matching.words import is_blank
from phrasemill.model.queries import as_list
from phrasemill.text.abbreviations import Abbreviation

_TERMS_AT_ONCE = 4096
# Only the very same words score 1.
_HIGHEST_INEXACT = 0.99
_FIRST_SENSE_COST, _NEXT_SENSE_COST = 0.07, 0.03


class Match(NamedTuple):
    id: str
    name: str
    matched: str  # the name, or the synonym of it, that fits the term best
    score: float  # from 0 to 1
    margin: float  # over the next id
    columns: Mapping[str, str]


class Matcher:
    """Built once for a dictionary, and then asked for terms. Threads may share it if they may `encode`."""

    def __init__(
        self, dictionary: Dictionary, encode: Encode, abbreviations: Iterable[Abbreviation] = ()
    ) -> None:
        self.dictionary, self._expander = dictionary, Expander(abbreviations)
        self._names = [
            (entry, name)
            for entry in dictionary.entries
            for name in (entry.name, *entry.synonyms)
            if not is_blank(name)
        ]
        numbers: dict[str, int] = {}
        owners = np.array([numbers.setdefault(entry.id, len(numbers)) for entry, _ in self._names])
        self._scorer = Scorer([name for _, name in self._names], owners, encode) if self._names else None

    def match(
        self, terms: Iterable[str], count: int = 1, *, threshold: float | None = None
    ) -> list[list[Match]]:
        """For each term, up to `count` different ids that score `threshold` or more, best first."""
        if isinstance(terms, str):
            raise TypeError("terms are a list of strings")
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        listed = as_list(terms)
        distinct = [*dict.fromkeys(term for term in listed if not is_blank(term))]
        found = dict(self._match_all(distinct, count))
        return [
            [match for match in found.get(term, ()) if match.score >= (threshold or 0)] for term in listed
        ]

    def _match_all(self, terms: list[str], count: int) -> Iterator[tuple[str, list[Match]]]:
        if self._scorer is None:
            return
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            readings = [
                [term, *self._expander.readings(term)] for term in terms[start : start + _TERMS_AT_ONCE]
            ]
            scored = self._scorer.score([text for own in readings for text in own], count + 1)
            for own in readings:
                yield own[0], self._best(own[0], islice(scored, len(own)), count)

    def _best(self, term: str, readings: Iterable[Scored], count: int) -> list[Match]:
        ranking = []
        for sense, (rows, scores, is_same) in enumerate(readings):
            cost = _FIRST_SENSE_COST + _NEXT_SENSE_COST * (sense - 1) if sense else 0
            ranking += [
                (same and not sense, self._names[row][1] == term, score - cost, -row)
                for row, score, same in zip(rows.tolist(), scores.tolist(), is_same, strict=True)
            ]
        best: dict[str, Match] = {}
        for is_exact, _, score, negated_row in sorted(ranking, reverse=True):
            entry, name = self._names[-negated_row]
            if entry.id not in best:
                score = 1.0 if is_exact else min(max(score, 0.0), _HIGHEST_INEXACT)
                best[entry.id] = Match(entry.id, entry.name, name, score, score, entry.columns)
                if len(best) > count:
                    break
        matches = [*best.values()]
        for place, following in enumerate(matches[1:]):
            matches[place] = matches[place]._replace(margin=matches[place].score - following.score)
        return matches[:count]
