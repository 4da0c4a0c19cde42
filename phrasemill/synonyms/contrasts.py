"""Whether two words differ in a way that rules out one meaning, judged without a corpus."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from phrasemill.synonyms import contrast_lists
from phrasemill.synonyms.forms import american, stem

OPPOSITES, SIBLINGS = "opposites", "siblings"

_NEGATIONS = frozenset(["no", "non", "not", "anti", "un", "without", "free", "never"])
_NEGATING = (
    "un",
    "in",
    "im",
    "il",
    "ir",
    "non",
    "dis",
    "de",
    "anti",
    "a",
    "an",
    "ab",
    "mal",
    "mis",
    "dys",
    "counter",
)
_OPPOSED_PREFIXES = [
    line.split()
    for line in (
        "hypo hyper normo eu dys",
        "pre post peri intra ante",
        "in im ex out de e",
        "intra inter extra intro",
        "endo exo ecto epi",
        "over under",
        "up down",
        "on off",
        "sub super supra infra",
        "micro macro",
        "homo hetero",
        "mono uni bi di tri poly multi",
        "pro anti retro re",
        "en de dis",
        "con di",
        "ab ad",
        "tachy brady",
        "ipsi contra",
    )
]
# Endings that make a word of another, and so say nothing of what two words name.
_SUFFIX = re.compile(
    r"(?:[aei]?[ts]?ion|iz(?:ation|e|ed|ing)|ment|ness|(?:[ai]bil|al|iv)?ity|[ae]n(?:ce|cy|t)|(?:at)?(?:ing|ed|ive|or)"
    r"|(?:ic)?al|[ai]ble|ous|ful|less|ate|ure|ship|er|ic|ary|ory)?(?:ly)?(?:(?<![isu])s)?$"
)
_LEAST_SHARED = 4
_CODE = re.compile(r".*\d.*|.|[ivx]{2,4}[ab]?|.*[+#]")


def _lines(text: str) -> list[str]:
    return text.replace("\n  ", " ").strip().splitlines()


@cache
def _places() -> dict[str, dict[tuple[str, int], set[int]]]:
    """For each stem, its sides on each line that has it."""
    opposites = [[side.split() for side in line.split("|")] for line in _lines(contrast_lists.OPPOSITES)]
    siblings = [[member.split("/") for member in line.split()] for line in _lines(contrast_lists.SIBLINGS)]
    places: dict[str, dict[tuple[str, int], set[int]]] = defaultdict(dict)
    for reason, lines in ((OPPOSITES, opposites), (SIBLINGS, siblings)):
        for number, sides in enumerate(lines):
            for side, words in enumerate(sides):
                for word in words:
                    places[stem(word)].setdefault((reason, number), set()).add(side)
    return dict(places)


def _listed_contrast(first: str, second: str) -> str | None:
    ours, theirs = (_places().get(stem(word), {}) for word in (first, second))
    return next((line[0] for line, sides in ours.items() if line in theirs and sides != theirs[line]), None)


def _rests(word: str, prefixes: list[str] | tuple[str, ...]) -> set[str]:
    return {stem(word[len(p) :]) for p in prefixes if word.startswith(p) and len(word) > len(p) + 2}


def _negates(word: str, other: str) -> bool:
    is_lacking = word.endswith("less") and stem(word[:-4]) == stem(other.removesuffix("ful"))
    return is_lacking or stem(other) in _rests(word, _NEGATING)


def _have_opposed_prefixes(first: str, second: str) -> bool:
    return any(_rests(first, prefixes) & _rests(second, prefixes) for prefixes in _OPPOSED_PREFIXES)


def _share_an_ending(first: str, second: str) -> bool:
    """Names of one family do: `simvastatin` and `atorvastatin`, `gastritis` and `hepatitis`."""
    ours, theirs = (_SUFFIX.sub("", word, count=1)[-_LEAST_SHARED:] for word in (first, second))
    return len(ours) == _LEAST_SHARED and ours == theirs


@lru_cache(maxsize=1 << 17)
def contrast(first: str, second: str) -> str | None:
    """OPPOSITES, SIBLINGS or None, for two lower-cased words with different stems."""
    first, second = american(first), american(second)
    if _negates(first, second) or _negates(second, first) or _have_opposed_prefixes(first, second):
        return OPPOSITES
    return _listed_contrast(first, second) or (SIBLINGS if _share_an_ending(first, second) else None)


def look_alike(first: str, second: str) -> bool:
    """Spelling alone puts `histidine` near `histamine`, and `thyroid` near `hyperthyroidism`."""
    short, long = sorted([first, second], key=len)
    return long.startswith(short[:_LEAST_SHARED]) or (
        len(stem(short)) >= _LEAST_SHARED and stem(short) in long
    )


def is_negation(word: str) -> bool:
    return word in _NEGATIONS


def is_code(word: str) -> bool:
    """What tells `type 1` from `type 2`, and `hepatitis B` from `hepatitis C`."""
    return bool(_CODE.fullmatch(word))
