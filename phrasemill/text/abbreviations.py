"""Abbreviations that a text defines, found by the method of Schwartz and Hearst (2003)."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SHORT_FORM = re.compile(r"[^\W_][\w.&/+'-]*(?: [\w-]+)?")
_IN_WORD = re.compile(r"[\w']")
_JOINS = re.compile(r" ([-/]) | (?='s\b|'(?: |$)|,)")
# A long form does not reach back over these. `***` stands for a private string.
_BOUNDARIES = frozenset([*'()[]{};:.?!"=', "***"])
_NOT_FIRST = frozenset(
    [
        "a",
        "an",
        "the",
        "and",
        "or",
        "of",
        "in",
        "on",
        "to",
        "for",
        "with",
        "by",
        "as",
        "at",
        "is",
        "are",
        "was",
        "were",
        "that",
    ]
)
_MOST_TOKENS = 30


class Abbreviation(NamedTuple):
    short: str  # as written
    long: str  # in lower case
    count: int  # type: ignore[assignment]


def find_definitions(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The short and long forms that a sentence gives as `long form (SF)` or as `SF (long form)`."""
    for opening, token in enumerate(tokens):
        if token != "(" or ")" not in (after := [*tokens[opening + 1 : opening + _MOST_TOKENS]]):
            continue
        inside, before = after[: after.index(")")], [*tokens[max(opening - _MOST_TOKENS, 0) : opening]]
        # As in `(DM; OMIM 160900)`.
        first_part = re.split("[,;:]", _written(inside))[0].strip()
        start = max((place + 1 for place, word in enumerate(before) if word in _BOUNDARIES), default=0)
        preceding = _written(before[start:])
        if long := _long_form(first_part, preceding):
            yield first_part, long
        elif (short := preceding.rpartition(" ")[2]) and sum(map(str.isupper, short)) > 1:
            long = _long_form(short, first_part)
            if long and long == first_part.lower() and _BOUNDARIES.isdisjoint(long.split()):
                yield short, long


def _written(tokens: Sequence[str]) -> str:
    return _JOINS.sub(r"\1", " ".join(tokens))


def _long_form(short: str, text: str) -> str | None:
    """The end of `text` that has the short form's characters in order, the first starting a word."""
    if not (2 <= len(short) <= 10 and _SHORT_FORM.fullmatch(short) and any(map(str.isalpha, short))):
        return None
    letters, words = [*filter(str.isalnum, short.lower())], text.lower().split()
    text = " ".join(words[-min(len(letters) + 5, 2 * len(letters)) :])
    if (long := _with_initials(letters, text)) and _is_definition(short, letters, long):
        return long
    end = len(text)
    for letter in reversed(letters[1:]):
        if (end := text.rfind(letter, 0, end)) < 0:
            return None
    for start in reversed(range(end)):
        if text[start] == letters[0] and not _IN_WORD.match(text[start - 1 : start]):
            long = text[text.rfind(" ", 0, start) + 1 :]
            if long.split()[0] not in _NOT_FIRST:
                return long if _is_definition(short, letters, long) else None
    return None


def _with_initials(letters: list[str], text: str) -> str | None:
    """Tried first, since the shortest fit for AAA in `American Automobile Association` lacks a word."""
    words = [word for word in re.finditer(r"\S+", text) if word[0] not in _NOT_FIRST][-len(letters) :]
    return text[words[0].start() :] if [word[0][0] for word in words] == letters else None


def _is_definition(short: str, letters: list[str], long: str) -> bool:
    if len(letters) < 2 or len(long) <= len(short) + 1 or re.search(rf"\b{re.escape(short.lower())}\b", long):
        return False
    # An ordinary word in brackets, as in `most of the patients (men)`, often fits by chance.
    is_ordinary = short.islower() or (short.istitle() and len(short) > 3 and short.isalpha())
    return not is_ordinary or letters == [word[0] for word in re.findall(r"[^\W_]+", long)]
