"""Other readings of a term, by the abbreviations that a corpus defines."""

import re
from collections.abc import Iterable

from phrasemill.model.matching.words import wording_of
from phrasemill.text.abbreviations import Abbreviation

_MOST_SENSES = 3
# `A-T` is tried whole, and then its parts, as in `DM-affected`.
_CHUNK = re.compile(r"\w+(?:[-/.&]\w+)*")
_PART = re.compile(r"\w+")


class Expander:
    def __init__(self, abbreviations: Iterable[Abbreviation]) -> None:
        self._senses: dict[str, list[str]] = {}
        self._of_whole_terms: dict[str, list[str]] = {}
        for short, long, _ in sorted(abbreviations, key=lambda found: -found.count):
            self._senses.setdefault(short, []).append(long)
            self._of_whole_terms.setdefault(wording_of(short).key, []).append(long)
            self._of_whole_terms.setdefault(wording_of(long).key, []).append(short)

    def readings(self, term: str) -> list[str]:
        """Likeliest first. A whole term may be either form, in any case; a part must be a short form."""
        if not self._senses:
            return []
        others = self._senses.get(term) or self._of_whole_terms.get(wording_of(term).key)
        readings = dict.fromkeys(others or (self._spelt_out(term, sense) for sense in range(_MOST_SENSES)))
        return [reading for reading in readings if reading != term][:_MOST_SENSES]

    def _spelt_out(self, term: str, sense: int) -> str:
        # In `RISK AT WORK`, capitals do not mark `AT` as a short form.
        is_shouted = term.isupper() and " " in term

        def long_form(found: re.Match[str]) -> str:
            if (senses := self._senses.get(found[0])) and not (is_shouted and found[0].isalpha()):
                return senses[min(sense, len(senses) - 1)]
            return found[0] if _PART.fullmatch(found[0]) else _PART.sub(long_form, found[0])

        return _CHUNK.sub(long_form, term)
