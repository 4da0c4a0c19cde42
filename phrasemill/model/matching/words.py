"""The words by which terms are compared, whatever the model's own tokens are."""

import re
import unicodedata

from phrasemill.text.normalization import normalize

# `SCA1` is `sca 1`. `C++` and `C#` stay apart from `C`, and `1.5` from `1 5`.
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+|[+#]+")
_IGNORED = re.compile(r"[\u0300-\u036f]|'s\b|(?<=\d),(?=\d{3}\b)")


def words_of(text: str) -> tuple[str, ...]:
    """In lower case, without accents or punctuation. A text of punctuation alone is one word."""
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}: {text!r:.60}")
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKD", normalize(text))
    return tuple(_WORD.findall(_IGNORED.sub("", text.casefold())) or text.split())
