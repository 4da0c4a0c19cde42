"""Words broken at line ends: `govern-ment` is one word, and `well-known` two."""

import re
from collections import Counter
from collections.abc import Container
from functools import cache

# Text taken from a PDF file often has a space where the line ended.
_BREAK = re.compile(r"[-‐\xad](?<=[^\W\d_].)(?: ?\n *| )(?=\w)")
_LAST_WORD = re.compile(r"[^\W\d_]*\Z")
_FIRST_WORD = re.compile(r"\w{1,40}")
_AFTER_SUSPENDED_HYPHEN = frozenset(["and", "or", "to", "nor", "but", "vs", "versus", "as", "through"])


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker().word_frequency.dictionary)


def mend_broken_words(text: str, counts: Counter[str]) -> str:
    def mended(gap: re.Match[str]) -> str:
        before = _LAST_WORD.search(text[max(gap.start() - 40, 0) : gap.start()])[0]  # type: ignore[index]
        after = _FIRST_WORD.match(text, gap.end())[0]  # type: ignore[index]
        joint = _joint(before, after, gap[0])
        if joint in ("", "-"):
            counts["broken words joined"] += 1
        return joint

    return _BREAK.sub(mended, text)


def _joint(before: str, after: str, gap: str) -> str:
    if gap[0] == "\xad" and "\n" in gap:
        return ""
    if after in _AFTER_SUSPENDED_HYPHEN:
        return "- " if "\n" in gap else gap
    if not (after.islower() or (before + after).isupper()) or not after.isalpha():
        return "-" if "\n" in gap else gap
    first, second, english = before.lower(), after.lower(), _english()
    if "\n" not in gap:
        is_broken = first + second in english and len(first) > 1 and len(second) > 2
        return "" if is_broken and not (first in english and second in english and len(second) > 3) else gap
    # The dictionary lacks a field's own terms, so halves that are no words are joined too.
    is_compound = (
        (first in english or before.isupper() != after.isupper()) and second in english and len(second) > 2
    )
    return "-" if is_compound and first + second not in english else ""
