"""Tells line breaks that end a paragraph from those that only wrap it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from phrasemill.text.lookahead import take_sample

_SAMPLE_LINES = 400
_NARROWEST, _WIDEST = 25, 135
_LONGEST_PARAGRAPH = 100_000
_FINAL = re.compile(r"""[.!?:…]["'”’)\]]*$""")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)]*(?:\s|$)""")
_ITEM = re.compile(r"\s*(?:[-*•#]+|\d{1,2}[.)])\s")


def _ends_sentence(line: str) -> bool:
    return _FINAL.search(line[-8:]) is not None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would have come near the margin. People wrap less evenly than programs."""
    return len(line) + 1 + len(following.split(None, 1)[0]) > 0.8 * width


def _wrap_width(sample: list[str]) -> int:
    """The margin at which the lines were wrapped, or 0 if they were not."""
    pairs = [(line, following) for line, following in pairwise(sample) if line and following]
    if not pairs:
        return 0
    lengths = sorted(len(line) for line in sample if line)
    width = lengths[len(lengths) * 19 // 20]
    sentences = sum(len(_SENTENCE_END.findall(line)) for line in sample)
    if width > _WIDEST or 12 * sentences < len(lengths):
        return 0
    cut = [pair for pair in pairs if not _ends_sentence(pair[0])]
    full = sum(_is_full(*pair, width) for pair in cut) if width >= _NARROWEST else 0
    lower = sum(following.lstrip()[0].islower() for _, following in cut)
    # A list of titles also has lines without a full stop, but the next one starts with a capital.
    capitals = any(line.lstrip()[:1].isupper() for line in sample)
    inside = any(_SENTENCE_END.search(line[:-3]) for line in sample)
    evidence = max(full if lower or inside else 0, lower if capitals else 0)
    return width if evidence >= 0.4 * len(pairs) else 0


def _continues(line: str, following: str, width: int) -> bool:
    if _ends_sentence(line):
        indented = following[0].isspace() and not line[0].isspace()
        return not indented and not _ITEM.match(following) and _is_full(line, following, width * 9 // 8)
    if following.lstrip()[0].islower():
        return True
    return _is_full(line, following, width)


def unwrap(lines: Iterable[str], line_breaks: str) -> Iterator[str]:
    """A paragraph a line. Blank lines come through as empty strings."""
    lines = map(str.rstrip, lines)
    sample = take_sample(lines, _SAMPLE_LINES, len)
    width = _wrap_width(sample) if line_breaks == "auto" else 0
    if not width and line_breaks != "join":
        yield from chain(sample, lines)
        return
    held: list[str] = []
    size = 0
    for line in chain(sample, lines):
        if held and (
            not line or size > _LONGEST_PARAGRAPH or (width and not _continues(held[-1], line, width))
        ):
            yield _joined(held)
            held, size = [], 0
        if line:
            held.append(line)
            size += len(line)
        else:
            yield ""
    if held:
        yield _joined(held)


def _joined(lines: list[str]) -> str:
    # A line may be wrapped just after a word's own hyphen.
    return re.sub(r"(?<=\w-)\n(?=\w)(?!(?:and|or|to) )", "", "\n".join(map(str.strip, lines))).replace(
        "\n", " "
    )


def unwrap_text(text: str, line_breaks: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return "\n".join(unwrap(text.split("\n"), line_breaks)) if "\n" in text else text
