"""Where sentences end, in edited text and in text that is of one case or badly spaced."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phrasemill.text import word_lists as lists

Tokens = Sequence[Sequence[str]]
"""The tokens of each chunk."""

_MAY_BE_GLUED = re.compile(r"""[.!?]["')\]]?[^\W\d_]""")
_GLUED = re.compile(r"""(?<![.!?])([.!?]+(?:[)\]]|(?<=\S[.!?])["'])?)(?=([^\W\d_]+)(\S?\S?))""")
_LAST_WORD = re.compile(r"[\w.]{0,30}$")
_ADDRESS = re.compile(r"(?i)[@\\]|://|www\.|/\w+\.|\?\w+=")
_NAME_ENDINGS = frozenset(["com", "org", "net", "gov", "edu", "co", "io", "js", "txt", "pdf", "exe", "html"])

_CITATION = r"\[(?:\d[\d,–-]*|[a-z])\]"
_STOP = re.compile(
    rf"""(?P<marks>[.!?]{{1,20}})(?P<closers>["')\]»*_]{{0,5}})"""
    rf"""(?:(?:{_CITATION}){{1,20}}|(?<=[a-z)]{{2}}\.)\d\d?(?:[,–-]\d\d?){{0,9}})?$"""
)
_TRAILER = re.compile(rf"(?:{_CITATION})+|[)\]»]+|[:;]-?[()]")
_PAUSES = frozenset(":;)-–—")
_MARKS = _PAUSES | frozenset("!?\"']»*_")
_SHORTENED = lists.ABBREVIATIONS | lists.SHORT_FORMS | lists.UNITS
_FIRST_WORD = re.compile(r"""["'(\[«*_¿¡]*(\w*)(.?)""")
_ITEM_NUMBER = re.compile(
    r"(?i:(?:fig(?:ure|\.)|table|step) )?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[IVX]{1,4}) ?\."
)
_LONGEST_SHORT_FORM = 4


class End(NamedTuple):
    """A place where a sentence may end, before the chunk `place`."""

    place: int
    is_end: bool
    is_sure: bool


def chunks_of(paragraph: str) -> list[str]:
    """The stretches between spaces, with a cut where a sentence follows another without one."""
    chunks = paragraph.split()
    if not _MAY_BE_GLUED.search(paragraph):
        return chunks
    return [part for chunk in chunks for part in ((chunk,) if chunk.isalpha() else _unglued(chunk))]


def _unglued(chunk: str) -> list[str]:
    if not _MAY_BE_GLUED.search(chunk) or _ADDRESS.search(chunk):
        return [chunk]
    return _GLUED.sub(lambda gap: gap[0] + " " * _lacks_a_space(gap), chunk).split()


def _lacks_a_space(gap: re.Match[str]) -> bool:
    """True of `late.The`, `late.the` and `Mr.Lee`, but not of `ASP.NET`, `Ph.D` and `java.util.List`."""
    marks, word, after = gap.groups()
    found = _LAST_WORD.search(gap.string, max(gap.start() - 30, 0), gap.start())
    before, lower = found[0] if found else "", word.lower()
    if marks != ".":
        return len(word) > 1 or lower in ("a", "i")
    if before.lower() in lists.NEVER_FINAL and len(before) > 1 and word[0].isupper():
        return True
    if after[:1] in ("(", "_") or after[:1].isdigit() or (after[:1] == "." and after[1:].isalpha()):
        return False
    is_initial = len(before.rpartition(".")[2]) == 1 and not before[-1].isdigit()
    if word.istitle() and lower in lists.OPENERS:
        return len(word) > 1 or not is_initial
    if is_initial or ("." in before and not before[-1].isdigit()):
        return False
    if before.isdigit() or gap.string.endswith((")", '"', "%"), 0, gap.start()):
        return len(word) > 1 and lower not in _NAME_ENDINGS
    if word.istitle():
        return (
            len(word) > 1 and lower not in _NAME_ENDINGS and f"{before}.{word}".lower() not in lists.ANY_CASE
        )
    if len(before) > _LONGEST_SHORT_FORM and before.lower().endswith(("ed", "ly")) and len(word) > 3:
        return lower not in _NAME_ENDINGS
    return lower in lists.OPENERS_WITHOUT_A_SPACE


def marked_places(chunks: Sequence[str]) -> list[int]:
    """The chunks, but for the last, whose punctuation may end a sentence or an abbreviation."""
    return [
        place
        for place, chunk in enumerate(chunks[:-1])
        if not chunk.isalpha() and ("." in chunk or chunk[-1] in _MARKS)
    ]


def candidate_ends(chunks: Sequence[str], split: Tokens, marked: Sequence[int]) -> Iterator[End]:
    start = done = 0
    for place in marked:
        chunk = chunks[place]
        is_spaced = chunk == "." and place > start
        if _is_plain_end(chunks[place - 1] + chunk if is_spaced else chunk, chunks[place + 1], is_spaced):
            start = done = place + 1
            yield End(done, True, True)
            continue
        stop = _STOP.search(chunk[-60:])
        if place < done or not (stop or chunk[-1] in _PAUSES):
            continue
        done = _after_trailers(chunks, start, place + 1) if stop else place + 1
        if done == len(chunks):
            return
        gap = _Gap(chunks, split, start, place, done)
        verdict = gap.after_stop(stop) if stop else gap.after_pause()
        # A model has learned from capitalised prose, and takes the capitals of titles for sentences.
        is_sure = isinstance(verdict, bool) or gap.is_item or gap.is_one_case
        is_end = verdict in (True, _LIKELY)
        if is_end or not is_sure:
            yield End(done, is_end, is_sure)
        if is_end:
            start = done


def _is_plain_end(chunk: str, following: str, is_spaced: bool) -> bool:
    """A shortcut for most ends: a long word that is no abbreviation, its full stop, and another word."""
    word = chunk[:-1]
    return (
        chunk[-1] == "."
        and len(word) > _LONGEST_SHORT_FORM
        and word.isalpha()
        and (following[0].isupper() or (is_spaced and following[0].isalpha()))
        and word.lower() not in _SHORTENED
    )


def _after_trailers(chunks: Sequence[str], start: int, place: int) -> int:
    """Citations, and closing marks that stand apart, belong to the sentence before them."""
    while place < len(chunks) and (
        _TRAILER.fullmatch(chunks[place])
        or (chunks[place] == '"' and "".join(chunks[start:place]).count('"') % 2)
    ):
        place += 1
    return place


_LIKELY, _UNLIKELY = "likely", "unlikely"
Verdict = bool | str


class _Gap:
    """The space after a mark of punctuation, with the words on each side."""

    def __init__(self, chunks: Sequence[str], split: Tokens, start: int, place: int, following: int) -> None:
        self.chunks, self.split = chunks, split
        self.start, self.place, self.following = start, place, following
        first = _FIRST_WORD.match(chunks[following])
        self.word, self.sign = first.groups() if first else ("", "")
        opening = "".join(chunks[start : min(start + 6, following + 1)])
        self.is_shouted = opening.isupper() and self.word.isupper()
        self.is_one_case = self.is_shouted or opening.lstrip("\"'([")[:1].islower()
        self.is_capital = self.word[:1].isupper() and not self.is_shouted
        self.is_lower = self.word[:1].islower()

    @property
    def is_item(self) -> bool:
        """A title or an entry in a list: one line that no full stop has ended, or will."""
        last = self.chunks[-1][-60:]
        return self.start == 0 and not _STOP.search(last) and not _TRAILER.fullmatch(last)

    def opens(self, words: frozenset[str]) -> bool:
        return self.word.lower() in words and self.sign not in (".", "-")

    def after_pause(self) -> Verdict:
        return self.is_capital and _UNLIKELY

    def after_stop(self, stop: re.Match[str]) -> Verdict:
        if not self.word and self.sign not in ("$", "£", "€", "#", "@", "", "°"):
            return False if self.sign != "." else self.chunks[self.following][1:2].isalpha()
        marks = stop["marks"]
        if marks.strip("."):
            return self._after_exclamation(bool(stop["closers"]) or self.following > self.place + 1)
        chunk = self.chunks[self.place]
        is_ellipsis = len(marks) > 1 or (self.place > 0 and self.chunks[self.place - 1] == chunk == ".")
        if is_ellipsis or chunk.endswith(",."):
            return self.is_capital and self.word != "I" and _LIKELY
        if self.place - self.start < 3 and _ITEM_NUMBER.fullmatch(
            " ".join(self.chunks[self.start : self.place + 1])
        ):
            return False
        return self._after_full_stop()

    def _after_exclamation(self, is_quoted: bool) -> Verdict:
        if not is_quoted:
            is_name = self.chunks[self.place].istitle() and self.chunks[self.place].endswith("!")  # Yahoo! is
            return not (is_name and self.is_lower) or self.opens(lists.SUBJECTS)
        clause = self.split[self.following : self.following + 3]
        if clause[0][0] != '"' and any(tokens[0].lower() in lists.SPEECH_VERBS for tokens in clause):
            return self.is_capital and _UNLIKELY
        return self.is_one_case or not self.is_lower

    def _after_full_stop(self) -> Verdict:
        tokens = [
            token for own in self.split[max(self.place - 2, self.start) : self.place + 1] for token in own
        ]
        while tokens and not tokens[-1].endswith("."):
            tokens.pop()
        is_spaced = self.chunks[self.place][0] == "."
        is_abbreviation = bool(tokens[-1].strip("."))
        earlier, word = ["", "", *tokens][-2:] if is_abbreviation else ["", "", *tokens][-3:-1]
        word = word.removesuffix(".")
        lower = word.lower()
        is_new = self.opens(lists.OPENERS if self.is_capital and not self.is_item else lists.SUBJECTS)
        if is_spaced and not is_abbreviation:
            if len(word) == 1 and word.isalpha():
                is_spelt_out = earlier == "." or self.chunks[self.following + 1 : self.following + 2] == ["."]
                is_abbreviation = is_spelt_out or (word.isupper() and not self.is_shouted)
            elif lower in lists.NEVER_FINAL and (word.istitle() or self.is_one_case):
                return is_new
        if self.word[:1].isdigit() and (lower in lists.NUMBER_LABELS or lower in lists.BEFORE_NUMBERS):
            return False
        if is_abbreviation:
            if lower in lists.NEVER_FINAL and not (len(word) == 1 and word.isupper()):
                return False
            if self.is_capital:
                return True if is_new else _UNLIKELY
            return is_new and self.is_one_case
        if is_spaced:
            return True
        unit = lower.lstrip("0123456789")
        if unit in lists.SHORT_FORMS or (unit in lists.UNITS and (unit != lower or earlier[-1:].isdigit())):
            if self.is_capital:
                return is_new or (_UNLIKELY if self.is_item or word.istitle() else True)
            return is_new and self.is_one_case
        if not self.is_lower or self.is_one_case:
            return True
        # In capitalised text, a short word before a small letter is more often an abbreviation.
        return is_new or len(word) > _LONGEST_SHORT_FORM or not word.isalpha() or not self.word.islower()
