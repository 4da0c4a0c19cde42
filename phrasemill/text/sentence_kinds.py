"""Tokens as they were written, and whether they are a sentence of prose or an item of a list."""

import re
from collections.abc import Sequence

_SPACE_ADDED = re.compile(r""" (?=[,.;:!?%)\]](?: |$)|(?:n't|'(?:s|m|d|ll|re|ve))\b)|(?<=[(\[$]) """, re.I)
_JOINER = re.compile(" ([-/]) ")
_STOPS = frozenset(".!?")


def detokenize(spaced: str) -> str:
    """`don't (yet)` for `do n't ( yet )`."""
    return _SPACE_ADDED.sub("", _JOINER.sub(r"\1", spaced))


def is_prose(tokens: Sequence[str]) -> bool:
    """A name or a heading has no closing stop. A quotation mark or a bracket may follow one."""
    return not _STOPS.isdisjoint(tokens[-2:])
