"""TREC's SGML: `<DOC>` elements, each with a `<DOCNO>`."""

import html
import re
from collections.abc import Iterator

from phrasemill.pipeline.readers.records import TOO_LARGE, Document, Input, Lines

_FIRST = re.compile(r"(?:<[^<>]*>\s*){0,3}<DOC>.{0,300}?<DOCNO>", re.I | re.S)
_EDGE = re.compile(r"(</?DOC>)", re.I)
_NUMBER = re.compile(r"<DOCNO>([^<>]*)</DOCNO>", re.I)
_PROSE = re.compile(
    r"<(/?)(?:TITLE|HEADLINE|HEAD|HL|TI|TTL|LP|LEADPARA|ABSTRACT|BODY|TEXT)(?:\s[^<>]*)?>", re.I
)
_PARAGRAPH = re.compile(r"</?P(?:\s[^<>]*)?>", re.I)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>|<!--[^<>]*>")


def recognises(head: str) -> object:
    return _FIRST.match(head)


def read(source: Input) -> Iterator[Document]:
    record, start = None, 0
    for number, line in source.lines():
        for piece in _EDGE.split(line):
            if piece.upper() == "<DOC>":
                if record:
                    source.broken(start, f"no </DOC> before line {number}")
                record, start = Lines(), number
            elif piece.upper() != "</DOC>":
                if record:
                    record.add(piece)
            elif record:
                yield from _finished(record, start, source)
                record = None
            else:
                source.broken(number, "a </DOC> without its <DOC>")
    if record:
        raise source.truncated(f"the <DOC> of line {start} has no </DOC>")


def _finished(record: Lines, line: int, source: Input) -> Iterator[Document]:
    body = "\n".join(record.items)
    if record.too_large or not (found := _NUMBER.search(body)) or not (key := found[1].strip()):
        source.broken(line, TOO_LARGE if record.too_large else "no <DOCNO>", body)
        return
    first, *pieces = _PROSE.split(body.replace(found[0], ""))
    # With no element known to hold prose, all of it is taken.
    prose, others, depth = ([], [first], 0) if pieces else ([first], [], 0)
    for closing, piece in zip(pieces[::2], pieces[1::2], strict=True):
        depth = max(depth + (-1 if closing else 1), 0)
        (prose if depth else others).append(piece)
    if left_out := _plain(others):
        source.dropper(key)("fields beside the title and the text", left_out)
    yield Document(source.id(key), _plain(prose))


def _plain(pieces: list[str]) -> str:
    return html.unescape(_TAG.sub(" ", _PARAGRAPH.sub("\n\n", "\n\n".join(pieces)))).strip()
