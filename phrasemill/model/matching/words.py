"""The words by which terms are compared, whatever the model's own tokens are."""

import re
import unicodedata
from typing import NamedTuple

from phrasemill.text.normalization import normalize

# `SCA1` is `sca 1`. `C++` and `C#` stay apart from `C`, `1.5` from `1 5`, and `<5` from `>5`.
_SIGNS = r"[+#]+|[%$€£¥]|[<>≤≥]=?(?= ?-?\d)|(?<=\d)/(?=\d)"
# A dash is a minus only where it joins nothing: `-20`, `O-` and `CD4- cells`, but not `pre- and post-war`.
_MINUS = (
    r"(?<![^\s(\[<>=≤≥])(?<!\d )-(?=\d)"
    r"|(?<=[\w)])-(?=$|[)\]/])"
    r"|(?:(?<=\b\w)|(?<=\b\w\w)|(?<=[a-z]\d))-(?=[ ,;] ?(?!(?:and|or|to)\b)\w)"
)
_WORD = re.compile(rf"\d+(?:\.\d+)*|[^\W\d_]+|{_SIGNS}|{_MINUS}")
# `.5 mg` is `0.5 mg`, and never `5 mg`.
_BARE_POINT = re.compile(r"(?<![^\s(\[<>=≤≥-])\.(?=\d)")
_TYPESET_SIGNS = str.maketrans("\u2212\u2013\u2044", "--/")
_IGNORED = re.compile(r"[\u0300-\u036f]|(?<=\w)'[sS]\b|(?<=\d),(?=\d{3}\b)")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_CAPITALS = re.compile(r"[A-Z]{2,}")
# In a text that is all in capitals, longer words are ordinary ones.
_LONGEST_SHOUTED_ACRONYM = 3
_NUMERALS = {
    word: str(number)
    for series in (
        "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
        "one two three four five six seven eight nine ten",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for number, word in enumerate(series.split(), 1)
}


class Wording(NamedTuple):
    key: str  # equal for texts that differ only in case, accents and punctuation
    words: tuple[str, ...]  # with numerals as digits
    qualifiers: tuple[str, ...]  # the words that stand only in brackets
    capitals: tuple[str, ...]  # the words that may be acronyms


def is_blank(text: str) -> bool:
    """Any other text has at least one word."""
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}: {text!r:.60}")
    return not _folded(text)


def _folded(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKD", normalize(text)).translate(_TYPESET_SIGNS)
    return _BARE_POINT.sub("0.", _IGNORED.sub("", text)).strip()


def wording_of(text: str) -> Wording:
    text = _folded(text)
    # A text of punctuation alone still matches itself.
    plain = _WORD.findall(text.casefold()) or text.split()
    bare = _BRACKETS.sub(" ", text)
    outside = {*plain} if bare == text else {*_WORD.findall(bare.casefold())}
    qualifiers = [word for word in plain if word not in outside]
    longest = _LONGEST_SHOUTED_ACRONYM if text.isupper() and len(plain) > 1 else len(text)
    capitals = tuple(word.lower() for word in _CAPITALS.findall(text) if len(word) <= longest)
    return Wording(" ".join(plain), _with_digits(plain), _with_digits(qualifiers), capitals)


def _with_digits(words: list[str]) -> tuple[str, ...]:
    return tuple(map(_NUMERALS.get, words, words))
