"""What a term's letters alone say: its words, their stems, and its spelling."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

from phrasemill.model.variants import is_content
from phrasemill.text.tokenizer import tokenize

_STEMMER = Stemmer.Stemmer("english", 0)
_WORD = re.compile(r"[^\W_]+(?:\+\+?|#)?")
_POSSESSIVE = re.compile(r" ?'s\b")
_LINKS = frozenset(["of", "the", "a", "an", "in", "to", "for", "and", "with", "by", "on"])
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
# Plurals and past forms that the stemmer does not know.
_IRREGULAR = [
    (re.compile(pattern), ending)
    for pattern, ending in [
        (r"(?<=...[oyea])s[ie]s$", "s"),
        (r"(?<=...)(?:ae|um|(?<=[lcmr])(?:us|i))$", "a"),
        (r"men$", "man"),
        (r"^children$", "child"),
        (r"^feet$", "foot"),
        (r"^teeth$", "tooth"),
        (r"^mice$", "mouse"),
    ]
]
# British, then American. The least lengths keep `four` from `for` and `poet` from `pet`.
_RESPELLINGS = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"[ao]e(?=[a-z]{3})|(?<=rrh|.pn)oe", "e"),
        (r"(?<=..[^aeiou])our", "or"),
        (r"(?<=...)([iy])s(?=e[sdr]?s?$|ing|ation|ab)", r"\1z"),
        (r"(?<=..[tb])re(?=s?$)", "er"),
        (r"(?<=...[aeio])ll(?=ed|ing|[eo]r|ment|s?$)", "l"),
        (r"(?<=...)ogue", "og"),
        (r"(?<=gra)mme(?=s?$)", "m"),
        (r"(?<=[fc]en)ce", "se"),
        (r"(?<=g)e(?=ment|ing)", ""),
        (r"sulph", "sulf"),
        (r"leuc", "leuk"),
        (r"^grey", "gray"),
    ]
]


def term_key(text: str) -> str:
    """Lower-cased tokens joined by spaces, as a model lists its phrases."""
    return " ".join(tokenize(text)).lower()


@lru_cache(maxsize=1 << 17)
def words_of(key: str) -> tuple[str, ...]:
    """As a search engine splits it, without a possessive."""
    return tuple(_WORD.findall(_POSSESSIVE.sub("", key)))


@lru_cache(maxsize=1 << 17)
def american(word: str) -> str:
    """One spelling for all of a word's, without accents. It need not be a real word."""
    word = "".join(part for part in unicodedata.normalize("NFKD", word) if not unicodedata.combining(part))
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    return word


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    word = american(word)
    for pattern, ending in _IRREGULAR:
        word = pattern.sub(ending, word)
    return str(_STEMMER.stemWord(word))


@lru_cache(maxsize=1 << 17)
def content_words(key: str) -> tuple[str, ...]:
    """The `a` of `vitamin a` is one."""
    words = words_of(key)
    return (*(word for word in words[:-1] if word not in _LINKS), *words[-1:])


@lru_cache(maxsize=1 << 17)
def stems(key: str) -> tuple[str, ...]:
    return tuple(map(stem, content_words(key)))


def spelling_key(key: str) -> str:
    """Equal for `follow-up` and `followup`, `tumour` and `tumor`, `type II` and `type 2`."""
    first, *rest = words_of(key) or [""]
    parts = [first, *(_ROMAN.get(word, word) for word in rest)]
    # `1 2` is not `12`.
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(map(american, parts)))


def are_spellings(first: str, second: str) -> bool:
    """Not `follow-up` and `follow up`, which a search engine already reads alike."""
    is_read_alike = _WORD.findall(first) == _WORD.findall(second)
    return not is_read_alike and spelling_key(first) == spelling_key(second)


def is_initials(short: str, long: str) -> bool:
    """As `copd` is of `chronic obstructive pulmonary disease`."""
    spelt = {"".join(word[0] for word in words) for words in (words_of(long), content_words(long))}
    return any(len(letters) > 1 and short in (letters, f"{letters}s") for letters in spelt)


def is_turned_round(first: str, second: str) -> bool:
    """As `cancer of the breast` is of `breast cancer`, and `donor blood` is not of `blood donor`."""
    for compound, linked in ((first, second), (second, first)):
        head, _, rest = linked.partition(" of ")
        if rest and content_words(compound) == content_words(rest) + content_words(head):
            return True
    return False


def differing(first: str, second: str) -> tuple[list[str], list[str]]:
    """The content words of each that the other lacks: `renal` and `kidney`, of two kinds of `failure`."""
    return _not_among(content_words(first), stems(second)), _not_among(content_words(second), stems(first))


def _not_among(words: Sequence[str], others: Sequence[str]) -> list[str]:
    return [word for word in words if stem(word) not in others]


_OPEN_CLASS_TAGS = ("NN", "JJ", "VB", "RB", "FW")
_AUXILIARIES = re.compile(r"be|am|is|are|was|were|been|being|ha(?:ve|s|d)|d(?:o|oes|id)|not|n't|'\w+")


def is_search_term(key: str, tag: str | None) -> bool:
    """Not numbers and function words, whose neighbours are never synonyms, nor punctuation, which Lucene
    refuses in a rule."""
    is_open_class = not tag or tag.startswith(_OPEN_CLASS_TAGS)
    return (
        is_open_class and is_content(key) and any(map(str.isalpha, key)) and not _AUXILIARIES.fullmatch(key)
    )
