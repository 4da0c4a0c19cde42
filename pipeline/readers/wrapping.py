"""Tells line breaks that end a paragraph or an item from those that only wrap it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from phrasemill.pipeline.readers.hyphens import mend_broken_words
from phrasemill.text.lookahead import take_sample

_SAMPLE_LINES = 400
_WIDEST = 135
_LONGEST_PARAGRAPH = 100_000
_FINAL = re.compile(r"""[.!?:…]["'”’)\]_*]*$""")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)]*(?:\s|$)""")
_ITEM = re.compile(r"\s*(?:[-*•#]+|\d{1,2}[.)])\s")
# Two in five lines of wrapped prose end so. No title or query does, but for the odd "what to watch for".
_DANGLING = re.compile(
    r"(?:\b(?:the|an|(?-i:a)|and|or|but|its|their|our|my|than|we|they)|\w[,;]|[a-z]{2}[-‐\xad]"
    r"|\b(?P<may_end>of|to|in|for|with|by|from|at|as|that|which|who|is|are|was|were|be|has|have|had|his|if"
    r"|when|will|would|he|she))$",
    re.I,
)
_BROKEN_WORD = re.compile(r"[a-z][-‐\xad]$")
_LOWER_CASE_WORD = re.compile(r"""\s*["'(“‘_]?[a-zß-ÿ]++(?![A-Z])""")


def _ends_sentence(line: str) -> bool:
    return _FINAL.search(line[-8:]) is not None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would have come near the margin. People wrap less evenly than programs."""
    return len(line) + 1 + len(following.split(None, 1)[0]) > 0.8 * width


def _wrap_width(sample: list[str]) -> int:
    """The margin at which the lines were wrapped, or 0 if they were not.

    Titles are as even in length as wrapped lines, so the evidence is that lines stop in mid-sentence.
    """
    pairs = [(line, following) for line, following in pairwise(sample) if line and following]
    cut = [pair for pair in pairs if not _ends_sentence(pair[0])]
    if not cut:
        return 0
    lengths = sorted(len(line) for line in sample if line)
    width = lengths[len(lengths) * 19 // 20]
    if width > _WIDEST or 12 * sum(len(_SENTENCE_END.findall(line)) for line in sample) < len(lengths):
        return 0
    if _is_exactly_filled(sample, pairs, lengths[-1]):
        return lengths[-1]
    dangling = [_DANGLING.search(line[-8:]) for line, _ in cut]
    # A small letter says something only where sentences start with capitals.
    starts = [
        line for before, line in pairwise(["", *sample]) if line and (not before or _ends_sentence(before))
    ]
    is_cased = (
        len(cut) < len(lengths)
        and any(map(_ends_sentence, sample))
        and 4 * sum(map(_starts_small, starts)) < len(starts)
    )
    goes_on = [is_cased and _starts_small(following) for _, following in cut]
    signs = [small or (end and not end["may_end"]) for small, end in zip(goes_on, dangling, strict=True)]
    doubtful = sum(bool(end and not sign) for sign, end in zip(signs, dangling, strict=True))
    continued = sum(map(bool, signs)) + max(doubtful - 1, 0)
    full = sum(_is_full(*pair, width) for pair in cut)
    is_even = full >= 0.85 * len(cut) >= 0.4 * len(pairs)
    return width if continued >= 0.4 * len(pairs) or (is_even and continued >= 0.15 * len(cut)) else 0


def _is_exactly_filled(sample: list[str], pairs: list[tuple[str, str]], width: int) -> bool:
    """The only sign in a short text of one case: no line has room for more, and paragraphs end in a stop."""
    text = "\n".join(sample).strip()
    return (
        (text.islower() or text.isupper())
        and all(paragraph.rstrip("\"'”’)\n").endswith(".") for paragraph in text.split("\n\n"))
        and all(len(line) + 1 + len(following.split(None, 1)[0]) > width for line, following in pairs)
        and 2 * sum(_ends_sentence(line) for line, _ in pairs) < len(pairs)
    )


def _starts_small(line: str) -> bool:
    return _LOWER_CASE_WORD.match(line) is not None


def _continues(line: str, following: str, width: int) -> bool:
    if _BROKEN_WORD.search(line[-2:]) and _starts_small(following):
        return True
    if not width:
        return False
    if _ends_sentence(line):
        indented = following[0].isspace() and not line[0].isspace()
        return not indented and not _ITEM.match(following) and _is_full(line, following, width * 9 // 8)
    if _starts_small(following) or _DANGLING.search(line[-8:]):
        return not (line[-1] in ",;" and _ITEM.match(following))
    return _is_full(line, following, width) and not _ITEM.match(following)


def unwrap(lines: Iterable[str], line_breaks: str, counts: Counter[str] | None = None) -> Iterator[str]:
    """A paragraph a line. Blank lines come through as empty strings."""
    lines, counts = map(str.rstrip, lines), Counter() if counts is None else counts
    if line_breaks == "keep":
        yield from lines
        return
    held: list[str] = []
    size = width = 0
    # Each stretch is judged by itself, since a file may hold both lists and prose.
    while sample := take_sample(lines, _SAMPLE_LINES, len):
        if line_breaks == "auto":
            width = _wrap_width(sample) or (width if len(sample) < _SAMPLE_LINES // 10 else 0)
        for line in sample:
            if held and (
                not line
                or size > _LONGEST_PARAGRAPH
                or (line_breaks == "auto" and not _continues(held[-1], line, width))
            ):
                yield _joined(held, counts)
                held, size = [], 0
            if line:
                held.append(line)
                size += len(line)
            else:
                yield ""
    if held:
        yield _joined(held, counts)


def _joined(lines: list[str], counts: Counter[str]) -> str:
    if len(lines) > 1:
        counts["wrapped lines joined"] += len(lines) - 1
    text = mend_broken_words("\n".join(map(str.strip, lines)), counts)
    return re.sub(r"(?<=\d-)\n", "", text).replace("\n", " ") if len(lines) > 1 else text
