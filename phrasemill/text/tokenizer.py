"""The token rules of corpus and queries alike, in the conventions of the bundled parser's treebanks.

Clitics (`do n't`, `dog 's`) and hyphens (`well - known`) are split, but not prefixes (`non-profit`).
A chunk is a stretch of text between spaces.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise

from phrasemill.text.normalization import normalize
from phrasemill.text.sentence_ends import candidate_ends, chunks_of, marked_places
from phrasemill.text.word_lists import ABBREVIATIONS, ANY_CASE, AS_SPELT, NUMBER_LABELS, OPENERS


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words)))


_PREFIXES = (
    "a|anti|ante|arch|bi|bio|co|counter|cross|cyber|de|e|eco|ex|extra|inter|intra|macro|mega|micro|mid|"
    "mini|multi|neo|non|over|pan|para|peri|post|pre|pro|proto|pseudo|quasi|re|semi|sub|super|tri|ultra|un|"
    "uni|vice|indo|afro"
)
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f])"
_WORD = r"[\w\u0300-\u036f]"
_CLITIC = rf"(?i:n't|'(?:s|m|d|ll|re|ve))(?!{_WORD})"
_UNITS = "(?i:km|kg|mm|cm|ft|mph|am|pm|gb|mb|mhz|ghz)"
_ADDRESSES = r"""
      (?i:https?://|ftp://|www\.)\S*[^\s.,;:!?"')\]>]
    | \w[\w.+-]{0,63}@\w[\w-]*(?:\.\w[\w-]*)+
"""
# Words that hold signs. A model that lacks one of them reads its parts instead.
_NAMES = rf"""
      {_LETTER}{_WORD}{{0,30}}(?:\+\+\d*|\+|(?<=\b[A-Za-z])\#)(?![\w+\#])         # C++, CD4+, F#
    | (?<![\w.!?)\]%"'])\.(?:\d+|[A-Za-z]{{2,}}\d*)(?!{_WORD})                    # .NET, .22
    | (?<![\w&\#@])[\#@]{_LETTER}{_WORD}+(?!\.?\w)                                # #topic, @name
    | [A-Z]{{3}}(?=\d+(?:,\d{{3}}|\.\d\d\b))                                      # the EUR of EUR1,200
    | [A-Za-z]{{1,10}}\d+(?:\.\d+)+(?!{_WORD})                                    # v1.2.3, PM2.5
    | [A-Za-z]{{1,2}}&[A-Za-z]{{1,2}}\b | [a-z]{{1,2}}\$                          # r&d, us$
    | (?<![\w/])[A-Za-z]/[A-Za-z](?![\w/+\#])                                     # I/O
    | {_LETTER}{{1,30}}(?<![nN])(?!{_CLITIC})'[A-Za-z](?![\w'])                   # gov't
    | (?<![\w'])'(?i:em|til|cause)(?![\w'])
    | ^(?:\([A-Za-z]\)|(?i:{_PREFIXES}|[b-df-hj-np-tv-z]{{1,3}})-)$               # (a), pre-, th-
    | ^(?:\d{{3}}-)?\d{{3}}-(?!1|20)\d{{3}}[1-9](?![\w-]) | ^\+\d{{7,}}           # telephones, not ranges
    | (?<=[\[,])\d{{1,3}}(?=(?:,\d{{1,2}}){{1,20}}\])                             # the 13 of [13,14]
    | <{{2,}} | >{{2,}} | \${{2,}}
    | (?i:{_any_of(ANY_CASE)})\.(?!\.\.|{_LETTER})
"""
_WORDS = rf"""
      (?:{_any_of(AS_SPELT)})\.(?!\.\.|{_LETTER})
    | (?:[A-Za-z]\.){{2,20}}(?!{_LETTER}) | [A-Z]\.(?!\.|{_WORD})
    | {_CLITIC}
    | (?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))
    | \d+(?:[.,]\d+)*(?={_UNITS}\b)
    | \d{{1,4}}(?:/\d{{1,4}}){{1,2}}(?!\d) | \d+(?:[.,:]\d+)+(?i:th|s)?
    | [A-Z]{{1,2}}\$ | [A-Z]+&[A-Z]+\b | '\d\d[sS]\b
    | (?:(?i:{_PREFIXES})-(?={_LETTER})|(?i:mid)-(?=\d))*
      (?:(?!{_CLITIC})(?:{_WORD}|(?<={_WORD})['.](?={_LETTER}{{2}}|[A-Z])))+
    | \.{{2,}} | -{{2,}} | [!?]{{2,}} | \*{{2,}} | ={{2,}} | [:;]-?[()](?!\S)
    | \S
"""
_TOKEN = re.compile(f"{_ADDRESSES}|{_NAMES}|{_WORDS}", re.VERBOSE)
_PART = re.compile(f"{_ADDRESSES}|{_WORDS}", re.VERBOSE)
SPLIT_WORDS = frozenset(["cannot", "gonna", "wanna", "gotta"])
"""The only runs of letters that are split."""
_NOT_PLAIN = SPLIT_WORDS | ABBREVIATIONS
_LONGEST_CACHED = 40


def _split(chunk: str) -> tuple[str, ...]:
    if chunk.isalpha() and chunk.lower() not in SPLIT_WORDS:
        return (chunk,)
    word = chunk[:-1]
    if chunk[-1] in ",.:;)" and word.isalpha() and len(word) > 1 and word.lower() not in _NOT_PLAIN:
        return word, chunk[-1]
    return tuple(_TOKEN.findall(chunk))


_split_cached = lru_cache(maxsize=1 << 17)(_split)


def _split_any(chunk: str) -> tuple[str, ...]:
    return _split_cached(chunk) if len(chunk) <= _LONGEST_CACHED else _split(chunk)


def depends_on_context(tokens: Sequence[str]) -> bool:
    """Whether a chunk ends in a word and a full stop that the next chunk may show to be an abbreviation."""
    if len(tokens) < 2 or tokens[-1] != ".":
        return False
    word = tokens[-2].lower()
    return word in ABBREVIATIONS or word in NUMBER_LABELS or (len(word) == 1 and "a" <= word <= "z")


def _is_abbreviation(word: str, following: str) -> bool:
    """As in `No. 5`, and in text of one case: `gen. lee`, `e. coli`, `MS. SMITH`."""
    if following[:1].isdigit():
        return word.lower() in NUMBER_LABELS
    is_same_case = (word + following).islower() or (word + following).isupper()
    return (
        is_same_case
        and following[:1].isalpha()
        and word.lower() not in ("no", "nos", "fig", "figs", "i")
        and _split(following)[0].lower() not in OPENERS
    )


def _tokens_by_chunk(chunks: list[str], marked: list[int]) -> list[tuple[str, ...]]:
    is_cached = max(map(len, chunks), default=0) <= _LONGEST_CACHED
    split = [*map(_split_cached if is_cached else _split_any, chunks)]
    for place in marked:
        tokens = split[place]
        if depends_on_context(tokens) and _is_abbreviation(tokens[-2], chunks[place + 1]):
            split[place] = (*tokens[:-2], tokens[-2] + ".")
    return split


def tokenize(text: str) -> list[str]:
    """The normalised tokens of `text`, case kept."""
    chunks = chunks_of(normalize(text))
    return [*chain.from_iterable(_tokens_by_chunk(chunks, marked_places(chunks)))]


def split_token(token: str) -> list[str]:
    """Another tokenizer's token as ours. That one saw the context, so its abbreviations stand."""
    tokens = [*_split(token)] if token.isascii() and token.isalpha() else tokenize(token)
    return ["".join(tokens)] if len(tokens) == 2 and depends_on_context(tokens) else tokens


def name_parts(token: str) -> list[str]:
    """`C`, `+`, `+` for `C++`, and `gen`, `.` for `gen.`. Other tokens stay whole."""
    return _PART.findall(token)


class Segmented:
    """One normalised paragraph, with its tokens and the places where its sentences may end."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._chunks = chunks_of(text)
        marked = marked_places(self._chunks)
        self._split = _tokens_by_chunk(self._chunks, marked)
        self._ends = [*candidate_ends(self._chunks, self._split, marked)]
        self.has_doubts = not all(end.is_sure for end in self._ends)

    def sentences(self, suggested: Iterable[str] | None = None) -> list[list[str]]:
        """`suggested` is the text of each of a model's sentences. They decide the doubtful ends."""
        places = [end.place for end in self._ends if end.is_end]
        if suggested is not None:
            theirs = set(accumulate(len("".join(sentence.split())) for sentence in suggested))
            ours = [0, *accumulate(map(len, self._chunks))]
            places = [e.place for e in self._ends if (e.is_end if e.is_sure else ours[e.place] in theirs)]
        edges = [0, *places, len(self._chunks)] if self._chunks else []
        return [[*chain.from_iterable(self._split[start:end])] for start, end in pairwise(edges)]


def split_sentences(paragraph: str) -> list[list[str]]:
    """The sentences of one normalised paragraph, as tokens."""
    return Segmented(paragraph).sentences()
