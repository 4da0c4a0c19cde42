"""How dictionaries are laid out: the headings of names and synonyms, and MEDIC's lines."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from phrasemill.text.normalization import normalize

_NAME = "(name|label|title|term)"
# The first pattern that any heading fits decides.
_NAME_HEADINGS = (f"pref(erred)? {_NAME}", _NAME, rf"\w+ {_NAME}")
_SYNONYM_HEADING = re.compile(
    rf"(synonyms?|alias(es)?|aka|(alt|alternative|alternate|other|hidden) {_NAME}s?) ?\d*"
)
MEDIC_LINE = re.compile(r"\s*([^\s|]+(?:\|[^\s|]+)*)\|\|(.*[^\s|].*)")
_BETWEEN_SYNONYMS = re.compile(r"[\n|]")
_QUOTED = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""")


def heading_words(cell: str) -> str:
    """`preferredLabel`, `Preferred label` and `preferred_label` are one heading."""
    return normalize(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", cell)).casefold()


def is_synonym_heading(heading: str) -> bool:
    return bool(_SYNONYM_HEADING.fullmatch(heading_words(heading)))


def is_medic(lines: list[str]) -> bool:
    fits = [bool(MEDIC_LINE.fullmatch(line)) for line in lines[:200] if line.strip()]
    return 2 * sum(fits) > len(fits) and fits[0]


def fitting(headings: Sequence[str], patterns: Sequence[str]) -> list[int]:
    words = [*map(heading_words, headings)]
    places = ([at for at, word in enumerate(words) if re.fullmatch(pattern, word)] for pattern in patterns)
    return next(filter(None, places), [])


def name_heading(headings: Sequence[str]) -> str | None:
    names = [heading for heading in headings if not is_synonym_heading(heading)]
    places = fitting(names, _NAME_HEADINGS)
    return names[places[0]] if len(places) == 1 else None


def split_cells(cells: list[str]) -> list[list[str]]:
    """Semicolons may be part of a name, so they separate only in a column that has nothing else to."""
    separator = _BETWEEN_SYNONYMS if any(map(_BETWEEN_SYNONYMS.search, cells)) else re.compile(";")
    return [separator.split(cell) if (items := _listed(cell)) is None else items for cell in cells]


def _listed(cell: str) -> list[str] | None:
    """The items of a list as JSON, Python or NumPy writes it into a cell. NumPy writes no commas."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError):
            return [str(item) for item in json.loads(cell) if item is not None]
        if re.fullmatch(r"(?:[\s,]|None|nan)*", _QUOTED.sub("", cell[1:-1])):
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(item[0]) for item in _QUOTED.finditer(cell)]
    return None
