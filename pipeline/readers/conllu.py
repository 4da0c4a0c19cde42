"""CoNLL-U: sentences and words are kept. Dependency trees are not, since training needs constituents."""

import re
from collections.abc import Iterator
from itertools import chain, groupby

from phrasemill.pipeline.readers.conventions import token_line
from phrasemill.pipeline.readers.parts import in_parts
from phrasemill.pipeline.readers.records import Document, Input, Lines

_COLUMNS = 10
_START = re.compile(r"(?>(?:#.*\n\s*)*)(?:[01][-.]\d+|1)(?:\t[^\t\n]*){9}\t*(?:\n|$)")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?")
# Multiword tokens and empty nodes.
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")


def recognises(head: str) -> object:
    return _START.match(head)


def read(source: Input) -> Iterator[Document]:
    for (_, doc_id), sentences in groupby(_sentences(source), key=lambda sentence: sentence[0]):
        yield from in_parts(doc_id, (line for _, line in sentences), "tokens")


def _sentences(source: Input) -> Iterator[tuple[tuple[int, str], str]]:
    """Each sentence, with the first line and the id of its document."""
    document = (0, source.name)
    words, bad = Lines(), None
    for number, line in chain(source.lines(), [(0, "")]):
        if line.startswith("#"):
            if new := _NEW_DOCUMENT.match(line):
                document = (number, source.id((new[1] or "").strip() or number))
        elif line.strip(" \t\x1a"):
            cells = line.strip().split("\t", _COLUMNS)
            if len(cells) == _COLUMNS and cells[0].isdecimal():
                words.add(cells[1])
            elif len(cells) != _COLUMNS or not _NOT_A_WORD.fullmatch(cells[0]):
                bad = bad or (number, line)
            last = number
        elif bad:
            if not number and bad[0] == last:
                raise source.truncated(f"its last line, {last}, lacks columns")
            source.broken(bad[0], f"not a word with {_COLUMNS} columns", bad[1])
            words, bad = Lines(), None
        elif words.items:
            source.tally.records += 1
            yield document, token_line(words.items, source.dropper(last))
            words = Lines()
