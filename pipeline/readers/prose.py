"""Rules that tell prose from what surrounds it. They are shared by the readers of wikis and web pages."""

import re
from collections.abc import Callable, Iterable, Iterator

from phrasemill.pipeline.readers.records import Drop
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import split_sentences

HOLE = "\ue000"
"""Stands where words are missing."""

_GAP = re.compile(r"""[.!?]["'”’)\]]{0,3}( )(?=\S)""")
_FINAL = re.compile(r"""[.!?:…]["'”’»)\]]*$""")
_MARKUP = re.compile(
    r"""\{\{|\}\}|\[\[|\]\]|\{\||\|\}|\|\||''\w|==|</?[a-zA-Z][a-zA-Z0-9]*(?: [^<>]{0,200})?/?>"""
    r"""|</\w|<!--|-->"""
    r"""|<ref|&(?:[a-z]{2,8}|#\d{2,5});|__[A-Z]+__|\\[a-z]+\{|\b(?:style|class|align|colspan|href|src)=|\dpx\b"""
    r"""|\w\|\w|\[/?(?:url|img|quote|b|i)[\]=]"""
)
_MAY_BE_MARKUP = re.compile(r"[{}\[\]|=<>&\\]|''|__|px")
_BOILERPLATE = re.compile(
    r"©|\(c\) ?\d{4}|\b(?:copyright (?:\( ?c ?\) )?\d{4}|all rights reserved"
    r"|(?:we|site|website) uses? cookies"
    r"|use of cookies|cookies? (?:policy|settings|preferences|consent)|accept (?:all )?cookies"
    r"|(?:enable|requires?|disabled) javascript|javascript (?:is |must be |to be )?(?:dis|en)abled"
    r"|your browser (?:does not|doesn|is out)|click here\b|skip to (?:main |the )?(?:content|navigation)"
    r"|our (?:privacy policy|terms of (?:use|service))|proudly powered by\b|back to top\b"
    r"|(?:log|sign)(?:ged)? ?in to (?:post|comment|reply|leave|view|continue)|your email address will not"
    r"|(?:subscribe to|sign up for) our\b|required fields are marked|save my name, email"
    r"|this entry was posted|uses akismet|add to (?:cart|basket)\b|lorem ipsum\b)|^read more\b"
)
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the of and to a in is that it for was on are with as be at by this have from or had not but what we "
        "you he she they i an his her their our your will can has were all its my so if there about",
    )
)
_SHORTEST_WEB_LINE = 5


def sentences(paragraph: str) -> Iterator[str]:
    """The paragraph's own characters, cut where the tokenizer would end sentences."""
    start = 0
    for gap in _GAP.finditer(paragraph):
        at = gap.start(1)
        before = paragraph[max(start, at - 40) : at].rpartition(" ")[2]
        after = paragraph[at + 1 : at + 40].partition(" ")[0]
        if len(split_sentences(normalize(f"{before} {after}".replace(HOLE, "Word")))) > 1:
            yield paragraph[start:at]
            start = at + 1
    yield paragraph[start:]


def has_markup(text: str) -> bool:
    return bool(_MAY_BE_MARKUP.search(text) and _MARKUP.search(text))


def wiki_fault(text: str) -> str | None:
    if HOLE in text:
        return "sentence with a hole"
    return "sentence with markup" if has_markup(text) else None


def web_fault(text: str) -> str | None:
    if _BOILERPLATE.search(text.lower()):
        return "boilerplate"
    if "\ufffd" in text:
        return "sentence with lost characters"
    return "sentence with markup" if has_markup(text) else None


def without_faults(paragraph: str, fault: Callable[[str], str | None], drop: Drop) -> str:
    """The sentences for which `fault` gives no reason."""
    if not fault(paragraph):
        return paragraph
    kept = []
    for sentence in sentences(paragraph):
        if reason := fault(sentence):
            drop(reason, sentence.replace(HOLE, "[…]"))
        else:
            kept.append(sentence)
    return " ".join(kept)


def ends_like_prose(line: str) -> bool:
    return _FINAL.search(line[-8:]) is not None


def is_running_text(line: str, shortest: int) -> bool:
    """Menus, titles and entries in lists lack a full stop, or are mostly names."""
    words = line.split()
    if len(words) < shortest or not (ends_like_prose(line) or (len(words) > 20 and ". " in line)):
        return False
    return 5 * sum(word[0].islower() for word in words) >= 2 * len(words)


def _looks_english(line: str) -> bool:
    """About two words in five of English prose are function words. A short line cannot be judged."""
    words = line.lower().split()
    return len(words) < 12 or 8 * sum(map(_FUNCTION_WORDS.__contains__, words)) >= len(words)


def web_prose(lines: Iterable[str], drop: Drop) -> str:
    """The lines of a page that are English paragraphs."""
    kept: dict[str, None] = {}
    for line in lines:
        if not (line := " ".join(line.split())):
            continue
        if not is_running_text(line, _SHORTEST_WEB_LINE) or line.count(" | ") > 1:
            drop("menu or heading", line)
        elif line in kept:
            drop("boilerplate", line)
        elif not _looks_english(line):
            drop("not English prose", line)
        else:
            kept[line] = None
    return "\n".join(without_faults(line, web_fault, drop) for line in kept)
