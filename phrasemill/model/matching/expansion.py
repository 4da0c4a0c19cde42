"""Other readings of a term, by the abbreviations that a corpus defines."""

import re
from collections.abc import Iterable

from phrasemill.text.abbreviations import Abbreviation

_MOST_SENSES = 3
# `A-T` is tried whole, and then its parts, as in `DM-affected`.
_CHUNK = re.compile(r"\w+(?:[-/.&]\w+)*")
_PART = re.compile(r"\w+")


class Expander:
    def __init__(self, abbreviations: Iterable[Abbreviation]) -> None:
        self._senses: dict[str, list[str]] = {}
        for short, long, _ in sorted(abbreviations, key=lambda found: -found.count):
            self._senses.setdefault(short, []).append(long)

    def readings(self, term: str) -> list[str]:
        """The term with its short forms spelt out: by their commonest long forms, then by the next."""

        def spelt_out(sense: int) -> str:
            def long_form(found: re.Match[str]) -> str:
                if senses := self._senses.get(found[0]):
                    return senses[min(sense, len(senses) - 1)]
                return found[0] if _PART.fullmatch(found[0]) else _PART.sub(long_form, found[0])

            return _CHUNK.sub(long_form, term)

        if not self._senses or spelt_out(0) == term:
            return []
        return [*dict.fromkeys(map(spelt_out, range(_MOST_SENSES)))]
