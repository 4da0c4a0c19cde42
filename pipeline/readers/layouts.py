"""Tells running text, and lists of titles or terms, from files that would only teach a model their layout."""

import re
from collections.abc import Sequence

_SAMPLE_LINES = 300
_DATE = r"(?: \d{1,4}[-/.]\d\d?[-/.]\d{1,4} | (?:\w{3},?\s)? [A-Z][a-z]{2}\s+\d\d?(?:,?\s\d{4})? )"
_TIME = r"\d\d?:\d\d (?>(?:[:.,]\d+)*) (?:\s?[APap][Mm])?"
_TAG = r"(?:O|[BIE]-\S+|NNP?S?|VB[DGNPZ]?|DT|IN|JJ|RB|PRP|NOUN|VERB|DET|ADP|ADJ|PRON|PROPN|AT0|NN[12])"

# What a file looks like, the share of its lines that must show it, and how those lines start.
_LAYOUTS = [
    (
        "a chat or a log, with a time on each line",
        0.4,
        rf"""
          \W{{0,2}} (?:[A-Z]{{4,8}}\W{{1,3}})? {_DATE} [,T\s]{{1,3}} \d\d?[:.]\d\d
        | .{{0,40}} [\[(] [^\[\]()]{{0,15}} {_TIME} (?:\s[-+]\d+)? [\])]
        | {_TIME} (?: $ | \s+[<\[|-] | \s+\S+(?:\s\S+){{0,2}}\s?: | \s+[A-Z]{{4,8}}\b )
        | .{{0,50}} \s {_TIME} $
        | \d\d?:\d\d:\d\d\b
        | \[? (?:INFO|DEBUG|WARN|WARNING|ERROR) [\]:\s]
        """,
    ),
    (
        "tagged records, such as MEDLINE or RIS",
        0.5,
        r"(?=.{4}-(?:\s|$)) [A-Z][A-Z0-9]{1,3} \s*- | %[A-Z0-9]\s | (?:PT|AU|AF|TI|SO|AB|PY|ER)\b",
    ),
    ("records with marks between their fields", 0.08, r"\.[A-Z]{1,2}(?:\s\S+)?$ | \d+\|[a-z]\| | __label__"),
    ("records with marks between their fields", 0.8, r".*? \s (?: \|\|\| | \+\+\+\$\+\+\+ ) \s"),
    ("records with an id before each line", 0.9, r"(?=\S*\d{4}) [\w-]{12,} \s"),
    ("a word a line with its tags", 0.4, rf"(?:\d+\s+)? \S*[a-z]\S* (?:\s+\S+){{0,2}} \s+{_TAG} (?:\s|$)"),
    ("words with counts or scores", 0.9, r"[a-z'-]+ \s+ (?: \d+ | [a-z'-]+ \s+ \d+\.\d+ ) $"),
    ("encoded data", 0.6, r"[A-Za-z0-9+/=]{40,}$"),
    ("words with their tags", 0.6, r"(?: \S+? [/_|] [A-Za-z$.,:+-]{1,8} \s+ ){3}"),
    (
        "program code or settings",
        0.35,
        r"""
        \s* (?: [\w.\[\]"'$-]+ \s?[-+:]?=\s? [^\s=] | [\w.]+\(.*\)[;:]?$ | .*(?:\{|\);|\},?)$ | \[[\w.\s-]+\]$
        | \\[a-z]+[{\[] | (?:import|package|\#include|using)\s[\w.<"]\S*$ | from\s\S+\simport\s
        | (?:def|class|function)\s\w+[(:] | return(?:\s\S+)?$ | INSERT\sINTO\s | msg(?:id|str)\s
        | \#(?:define|if|endif|!/) | "[^"]+":\s | \[['"].*['"]\],?$ )
        """,
    ),
]
_PATTERNS = [(name, share, re.compile(pattern, re.VERBOSE)) for name, share, pattern in _LAYOUTS]
_COMMENT = re.compile(r"\s*(?:#(?: |$)|//|/\*)| \*")
_FIELD = re.compile(r"\s*(?:- )?([A-Za-z][\w/;=-]{0,30}(?: [\w-]{1,15}){0,2}): *(?!//)(.*)")
_WORD = re.compile(r"[\W_]{0,4}[^\W\d_]{1,30}+\d{0,6}(?:[-'’.,/&—–_]{1,3}[^\W_]{1,30}+){0,5}[\W_]{0,6}")
# What the cleaning step will remove, and scripts that have no spaces.
_MENDABLE = re.compile(r"<[^<>]{0,500}>|&?#?\w{2,6};|\\[nrt]|\x1b\[[\d;]*m|_x00\w\w_|[^\x00-\x7f]+")
_ALPHANUMERIC = re.compile(r"\w")
_FEWEST_CHARACTERS = 40
_BEYOND_CHANCE = 5  # lines
_PARAGRAPH_CHARACTERS = 300
# It starts with no label, and has a run of plain words or a full stop.
_SENTENCE = re.compile(r"""\s*["“'(]?[A-Za-z](?!.{0,30}[:-]\s)(?:.*(?: [a-z]+,?){4} |.* \w+[.!?]["”')]*$)""")


def layout_of(head: str) -> str | None:
    """What the start of a file looks like, if it is not running text."""
    lines = [line[:500].rstrip() for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not _COMMENT.match(line)]
    lines = lines[:: len(lines) // _SAMPLE_LINES + 1]
    for name, share, pattern in _PATTERNS:
        # An indented line continues the one above.
        judged = [line for line in lines if not line.startswith("    ") or pattern.match(line)]
        matches = [line for line in judged if pattern.match(line)]
        if len(matches) < _BEYOND_CHANCE:
            # In a folder of short texts, some start like a layout: "Traffic on I-95 stopped."
            matches = [line for line in matches if not _SENTENCE.match(line)]
            if sum(map(len, judged)) - sum(map(len, matches)) > _PARAGRAPH_CHARACTERS:
                continue
        if len(matches) >= max(share * len(judged), share * len(lines) / 4, 1 if len(lines) == 1 else 2):
            return name
    if _has_fields(lines):
        return "records of named fields, such as YAML"
    tokens = [*filter(_ALPHANUMERIC.search, _MENDABLE.sub("a", " ".join(lines)).split())]
    words = sum(_WORD.fullmatch(token) is not None for token in tokens)
    if sum(map(len, tokens)) > _FEWEST_CHARACTERS and len(tokens) > 3 * words + 2:
        return "numbers, codes or addresses"
    return None


def _has_fields(lines: Sequence[str]) -> bool:
    """A play also has names before colons, but mostly sentences after them."""
    fields = [field for line in lines if (field := _FIELD.fullmatch(line))]
    bare = sum(len(field[2].split()) <= 3 and not field[2].endswith((".", "?", "!")) for field in fields)
    return (
        len({field[1] for field in fields}) >= 3
        and 3 * len(fields) >= 2 * len(lines) <= 5 * bare
        # Otherwise they only head a text.
        and 2 * sum(len(field[0]) for field in fields) > sum(map(len, lines))
    )
