"""Plain text: a document is a file, a line or a paragraph."""

import re
from collections.abc import Iterator
from itertools import chain, groupby

from phrasemill.pipeline.readers.parts import in_parts
from phrasemill.pipeline.readers.records import MAX_TOKEN_CHARACTERS, Document, Input
from phrasemill.pipeline.readers.wrapping import unwrap
from phrasemill.text.lookahead import take_sample

_PIECE_CHARACTERS = 100_000
_HEADER_LINES = 600
_BOOK_MARK = re.compile(r" *(?:\*{3} ?(?:(START)|END) OF\b|End of (?:the )?Project Gutenberg)", re.I)
_PICTURE = re.compile(r" *\[Illustration\b.*\]\s*$")


def read(source: Input) -> Iterator[Document]:
    unit = source.settings.plain_document
    if unit == "line":
        for number, pieces in groupby(_without_licence(source), key=lambda piece: piece[0]):
            for document in in_parts(source.id(number), (text for _, text in pieces), "raw"):
                if document.text.strip():
                    yield document
        return
    lines = unwrap(
        (text for _, text in _without_licence(source)), source.settings.line_breaks, source.tally.counts
    )
    if unit == "file":
        yield from in_parts(source.name, filter(None, lines), "raw")
        return
    blocks = (block for filled, block in groupby(lines, key=bool) if filled)
    for number, block in enumerate(blocks, start=1):
        yield from in_parts(source.id(number), block, "raw")


def _without_licence(source: Input) -> Iterator[tuple[int, str]]:
    """Project Gutenberg puts a book between two marks, with its own text round them."""
    pieces = _pieces(source)
    first = take_sample(pieces, _HEADER_LINES, lambda piece: len(piece[1]))
    if not any((mark := _BOOK_MARK.match(text)) and mark[1] for _, text in first):
        yield from chain(first, pieces)
        return
    in_book, previous = False, ""
    for number, text in chain(first, pieces):
        mark = _BOOK_MARK.match(text)
        ends_mark = text.rstrip().endswith("***") and _BOOK_MARK.match(previous)
        if in_book and _PICTURE.match(text):
            source.dropper(number)("caption", text)
        elif in_book and not (mark or ends_mark):
            yield number, text
        elif text.strip():
            source.dropper(number)("outside the book's marks", text)
        if mark:
            in_book = bool(mark[1])
            yield number, ""
        previous = "" if text.rstrip().endswith("***") else text


def _pieces(source: Input) -> Iterator[tuple[int, str]]:
    """Numbered lines. A very long one, as in corpora with no line ends, is cut between sentences or words."""
    number, rest, in_blob = 1, "", False
    for piece in source.text.blocks(0, _PIECE_CHARACTERS):
        ends_line = piece[-1] == "\n"
        if in_blob:
            _, space, piece = piece.partition(" ")
            in_blob = not space and not ends_line
        text, rest = rest + piece, ""
        if not ends_line and len(text) >= _PIECE_CHARACTERS:
            cut = text.rfind(". ", -10 * MAX_TOKEN_CHARACTERS) + 1 or text.rfind(" ") + 1
            text, rest = text[:cut], text[cut:]
            if len(rest) > 10 * MAX_TOKEN_CHARACTERS:
                source.dropper(number)("token too long", rest)
                rest, in_blob = "", True
        if text or ends_line:
            yield number, text
        number += ends_line
    if rest:
        yield number, rest
