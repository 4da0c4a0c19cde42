"""The WaCky corpora: vertical files (ukWaC, PukWaC, WaCkypedia) and ukWaC's untagged release."""

import html
import re
from collections.abc import Iterator
from itertools import chain

from phrasemill.pipeline.readers import prose
from phrasemill.pipeline.readers.conventions import token_line
from phrasemill.pipeline.readers.records import TOO_LARGE, Document, Drop, Input, Lines

_TEXT = re.compile(r"""<text(?:\s+id=["']?(.*?)["']?(?:\s+\w+=.*)?|\s.*)?>$""")
_START = re.compile(r"(?:<(?:corpus|\?xml)\b.*\n\s*)*<text\b.*>\s*\n\s*(?:<(?:s|p)\b.*>\s*\n|[^\t\n]+\t)")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{2,5});")
_TAG = re.compile(r"</?(\w+)[^<>]*>|<\?.*")
# Cut into tokens, a tag has spaces in it.
_SPLIT_TAG = re.compile(r"< (?:/ ?\w+|br|p|b|i|a|font|div|td|tr)(?: /)? >|\bhref ?=")
_URL_LINE = "CURRENT URL "


def recognises_vertical(head: str) -> object:
    return _START.match(head[:8000])


def recognises_text(head: str) -> bool:
    return head.startswith(_URL_LINE)


def _sentence(tokens: list[str], drop: Drop) -> str:
    line = token_line(tokens, drop)
    if reason := prose.web_fault(line) or ("sentence with markup" if _SPLIT_TAG.search(line) else None):
        drop(reason, line)
        return ""
    return line


def read_vertical(source: Input) -> Iterator[Document]:
    """The word is the first column in every layout. A text ends only when the next starts, because
    `</text>` sometimes comes before the last `</s>`."""
    # Crawled pages come in every encoding, and a few garbled words must not stop two billion.
    source.text.is_strict = False
    key, closed = None, True
    sentences, tokens = Lines(), Lines()
    for number, line in chain(source.lines(), [(0, "<text>")]):
        word, tab, rest = line.partition("\t")
        word = word.strip()
        if (
            word[:1] != "<"
            or (tab and rest.strip())
            or not (_TEXT.match(word[:4000]) or _TAG.fullmatch(word))
        ):
            if key is None and word:
                source.broken(number, "a word outside any <text>", line)
            elif word.strip("\x1a"):
                tokens.add(html.unescape(word) if "&" in word and _ENTITY.search(word) else word)
            continue
        start = _TEXT.match(word[:4000])
        if tokens.items and (start or word.startswith(("<s>", "<s ", "</s>", "</p>"))):
            sentences.add(_sentence(tokens.items, source.dropper(key)))
            tokens = Lines()
        closed = closed or word == "</text>"
        if not start:
            continue
        if not number and not closed:
            raise source.truncated(f"{key!r} has no </text>")
        if sentences.too_large:
            source.broken(key, TOO_LARGE)
        elif key is not None:
            yield Document(source.id(key), "\n".join(sentences.items), "tokens")
        key, closed, sentences = (start[1] or str(number))[:300], False, Lines()


def read_text(source: Input) -> Iterator[Document]:
    source.text.is_strict = False
    key, body = "1", None
    for _, line in chain(source.lines(), [(0, _URL_LINE)]):
        if not line.startswith(_URL_LINE):
            if line.strip():
                body = body or Lines()
                body.add(" ".join(line.split()))
            continue
        if body and body.too_large:
            source.broken(key, TOO_LARGE)
        elif body:
            # Its makers have taken out the menus, and a page is often a single line.
            drop = source.dropper(key)
            kept = (prose.without_faults(item, prose.web_fault, drop) for item in body.items)
            yield Document(source.id(key), "\n".join(kept))
        key, body = line.removeprefix(_URL_LINE).strip()[:300], Lines()
