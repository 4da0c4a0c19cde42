"""Penn Treebank brackets: a file is a document, and its trees are kept."""

import re
from collections.abc import Iterator

from phrasemill.pipeline.readers.conventions import tree_lines
from phrasemill.pipeline.readers.parts import in_parts
from phrasemill.pipeline.readers.records import TOO_LARGE, Document, Input, Lines

_COMMENT = ("*x*", "#", "%%")
_START = re.compile(r"(?>(?:(?:\*x\*|#|%%).*\n\s*)*)(?:\(\s*(?:[A-Z][-\w=$|]*\s*)?){2,}\s[^\s()]+\s*\)")
_ROOT = re.compile(r"\((?:ROOT\b|TOP\b| ?\(|\s*$)")


def recognises(head: str) -> object:
    return _START.match(head[:4000])


def read(source: Input) -> Iterator[Document]:
    return in_parts(source.name, _trees(source), "trees")


def _trees(source: Input) -> Iterator[str]:
    held, start, depth, one_a_line = Lines(), 0, 0, False
    for number, line in source.lines():
        if not line.strip(" \t\x1a") or (not depth and line.startswith(_COMMENT)):
            continue
        # A tree that lacks a bracket must not swallow the next.
        if depth and (_ROOT.match(line) or (one_a_line and line[0] == "(")):
            source.broken(start, "a tree is not closed", " ".join(held.items[:20]))
            depth = 0
        if not depth:
            held, start = Lines(), number
        held.add(line)
        depth = max(0, depth + line.count("(") - line.count(")"))
        if depth:
            continue
        one_a_line = start == number
        text = " ".join(held.items)
        if held.too_large:
            source.broken(start, TOO_LARGE, text)
            continue
        try:
            trees = tree_lines(text, source.dropper(start))
        except ValueError:
            source.broken(start, "the brackets do not balance", text)
        else:
            source.tally.records += 1
            yield from trees
    if depth:
        raise source.truncated(f"the tree that starts on line {start} is not closed")
