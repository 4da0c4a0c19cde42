"""A rule tokenizer and sentence splitter for English, in the conventions of the bundled parser's treebanks.

Clitics (`do n't`, `dog 's`) and hyphens (`well - known`) are split, but not prefixes (`non-profit`).
"""

import re
from functools import lru_cache

from phrasemill.text.normalization import normalize

_TITLES = "Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|Hon|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Gov|Sen|Rep|Pres|St|Ste|Mt|Ft|Fr"
_LEADING = "vs|v|cf|ca|c|pp|p|approx|viz|fl|b|d|r|lit|Fig|Figs|Vol|vol|ed|eds|Op|e\\.g|i\\.e"
_TRAILING = (
    "Jr|Sr|Inc|Ltd|Corp|Co|Bros|Ave|Blvd|Rd|Dept|Univ|etc|al|Ph\\.D|Calif|Fla|"
    "Jan|Feb|Apr|Aug|Sep|Sept|Oct|Nov|Dec"
)
_PREFIXES = (
    "a|anti|ante|arch|bi|bio|co|counter|cross|cyber|de|e|eco|ex|extra|inter|intra|macro|mega|micro|mid|"
    "mini|multi|neo|non|over|pan|para|peri|post|pre|pro|proto|pseudo|quasi|re|semi|sub|super|tri|ultra|un|"
    "uni|vice|indo|afro"
)
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f])"
_WORD = r"[\w\u0300-\u036f]"
_CLITIC = rf"(?i:n't|'(?:s|m|d|ll|re|ve))(?!{_WORD})"
_UNITS = "km|kg|mm|cm|ft|mph|am|pm|GB|MB|MHz|GHz"
_TOKEN = re.compile(
    rf"""
      (?:https?://|ftp://|www\.)\S*[^\s.,;:!?"')\]>]
    | \w[\w.+-]{{0,63}}@\w[\w-]*(?:\.\w[\w-]*)+
    | (?:{_TITLES}|{_LEADING}|{_TRAILING})\.(?!\.\.|{_LETTER})
    | (?:[A-Za-z]\.){{2,}}(?!{_LETTER}) | [A-Z]\.(?!\.|{_WORD})
    | {_CLITIC}
    | (?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))
    | \d+(?:[.,]\d+)*(?=(?:{_UNITS})\b)
    | \d{{1,4}}(?:/\d{{1,4}}){{1,2}}(?!\d) | \d+(?:[.,:]\d+)+(?:th|s)?
    | [A-Z]{{1,2}}\$ | [A-Z]+&[A-Z]+\b | '\d\ds\b
    | (?:(?i:{_PREFIXES})-(?={_LETTER})|[Mm]id-(?=\d))*
      (?:(?!{_CLITIC})(?:{_WORD}|(?<={_WORD})['.](?={_LETTER}{{2}}|[A-Z])))+
    | \.{{2,}} | -{{2,}} | [!?]{{2,}} | \*{{2,}} | ={{2,}} | [:;]-?[()](?!\S)
    | \S
    """,
    re.VERBOSE,
)
_CLOSERS = "\"')]»"
_NEVER_FINAL = re.compile(rf"(?:{_TITLES}|{_LEADING})\.")
_SENTENCE_START = re.compile(r"""["'(\[«]*(?:[^\W_a-z]|[$£€])""")
# After an abbreviation, only these show that a new sentence has begun.
_OPENERS = re.compile(
    r"""["(]?(?:The|A|An|In|It|He|She|They|We|I|This|These|That|There|His|Her|Its|Their|But|However|After|As|"""
    r"""At|By|For|On|When|While|Although|If|During|Some|Many|Most|Other|Since|With|From|You)\b(?!\.)"""
)
_NUMBER_LABELS = ("No.", "no.", "Nos.")
_LONGEST_CACHED = 40


@lru_cache(maxsize=1 << 17)
def _split_cached(chunk: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(chunk))


def _split_chunk(chunk: str) -> tuple[str, ...]:
    return _split_cached(chunk) if len(chunk) <= _LONGEST_CACHED else tuple(_TOKEN.findall(chunk))


def tokenize(text: str) -> list[str]:
    """The normalised tokens of `text`, case kept."""
    return [token for sentence in split_sentences(normalize(text)) for token in sentence]


def _ends_sentence(tokens: tuple[str, ...], following: str) -> bool:
    last = next((token for token in reversed(tokens) if token not in _CLOSERS), "")
    if not last.endswith((".", "!", "?")) or not _SENTENCE_START.match(following):
        return False
    if last == "." or last[-1] != ".":
        return True
    return not _NEVER_FINAL.fullmatch(last) and _OPENERS.match(following) is not None


def split_sentences(paragraph: str) -> list[list[str]]:
    """The sentences of one normalised paragraph, as tokens."""
    chunks = paragraph.split()
    sentences: list[list[str]] = []
    sentence: list[str] = []
    for chunk, following in zip(chunks, [*chunks[1:], ""], strict=False):
        if chunk in _NUMBER_LABELS and following[:1].isdigit():
            sentence.append(chunk)
            continue
        tokens = _split_chunk(chunk)
        sentence += tokens
        if not chunk[-1].isalnum() and _ends_sentence(tokens, following):
            sentences.append(sentence)
            sentence = []
    return [*sentences, sentence] if sentence else sentences
