"""English Gigaword's SGML, and Annotated Gigaword, which has bracketed trees in place of the text."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from phrasemill.pipeline.readers import penn
from phrasemill.pipeline.readers.conventions import tree_lines
from phrasemill.pipeline.readers.records import TOO_LARGE, Document, Input, Lines
from phrasemill.pipeline.readers.wrapping import unwrap
from phrasemill.pipeline.readers.xml_stream import root_element

_TAG = re.compile(r"(</?(?:DOC|HEADLINE|DATELINE|TEXT|P)(?:\s[^<>]*)?>)", re.I)
_ATTRIBUTE = re.compile(r"""\b(id|type)\s*=\s*["']?([^"'\s>]*)""", re.I)
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,6});", re.I)


def recognises(head: str) -> object:
    return root_element(head) in ("DOC", "FILE", "GWENG") and re.search(r"<DOC[\s>]", head)


@dataclass
class _Story:
    key: str
    type: str
    lines: Lines = field(default_factory=Lines)
    has_paragraphs: bool = False


class _Scanner:
    """Numbered lines. Nearly all of Annotated Gigaword is tokens and dependencies, which the trees make
    needless, so what follows a story's text is passed over without being cut into lines."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self.after_text = self.passed_over_something = False

    def __iter__(self) -> Iterator[tuple[int, str]]:
        number = 0
        for block in self._source.text.blocks():
            at = 0
            while at < len(block):
                if self.after_text:
                    tag = block.find("DOC", at)
                    start = len(block) if tag < 0 else max(at, block.rfind("\n", at, tag) + 1)
                    self.passed_over_something |= bool(block[at:start].strip())
                    number, at = number + block.count("\n", at, start), start
                    if tag < 0:
                        break
                end = block.find("\n", at) + 1 or len(block) + 1
                number += 1
                yield number, block[at : end - 1]
                at = end


def read(source: Input) -> Iterator[Document]:
    story, section, scanner = None, "", _Scanner(source)
    for number, line in scanner:
        for position, item in enumerate(_TAG.split(line) if "<" in line else [line]):
            if position % 2 == 0:
                if story and section == "TEXT" and (item.strip() or not line.strip()):
                    story.lines.add(item)
                elif story and section and item.strip():
                    source.dropper(story.key)(section.lower(), item)
                continue
            tag = item[1:-1].split()[0].upper()
            if tag == "DOC":
                if story and scanner.after_text:
                    yield from _finished(story, source)
                elif story:
                    source.broken(story.key, f"no </DOC> before line {number}")
                attributes = {name.lower(): value for name, value in _ATTRIBUTE.findall(item)}
                story = _Story(attributes.get("id") or str(number), attributes.get("type", "story").lower())
                section = ""
                scanner.after_text = scanner.passed_over_something = False
            elif not story:
                if tag == "/DOC":
                    source.broken(number, "a </DOC> without its <DOC>")
            elif tag == "/DOC":
                yield from _finished(story, source)
                story, scanner.after_text = None, False
            elif tag in ("P", "/P"):
                story.has_paragraphs = True
                story.lines.add("")
            else:
                section = "" if tag.startswith("/") else tag
                scanner.after_text |= tag == "/TEXT"
    # A story is whole at </TEXT>, but a file that stops among the annotations has lost its later stories.
    if story and scanner.after_text and not scanner.passed_over_something:
        yield from _finished(story, source)
    elif story:
        raise source.truncated(f"{story.key} has no </DOC>")


def _finished(story: _Story, source: Input) -> Iterator[Document]:
    text = "\n".join(story.lines.items).strip("\n")
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0].lower()), text)
    if story.type not in source.settings.gigaword_types:
        source.skip(story.key, "not a story" if story.type != "story" else "type not chosen", text)
    elif story.lines.too_large:
        source.broken(story.key, TOO_LARGE, text)
    elif penn.recognises(text.lstrip()):
        drop = source.dropper(story.key)
        try:
            trees = [tree for line in _balanced(text) for tree in tree_lines(line, drop)]
        except ValueError:
            source.broken(story.key, "the brackets of a tree do not balance", text)
        else:
            yield Document(source.id(story.key), "\n".join(trees), "trees")
    else:
        lines = unwrap(text.split("\n"), "join" if story.has_paragraphs else "auto", source.tally.counts)
        yield Document(source.id(story.key), "\n".join(lines))


def _balanced(text: str) -> Iterator[str]:
    """A tree at a time, whether or not it is wrapped."""
    held: list[str] = []
    depth = 0
    for line in text.split("\n"):
        held.append(line)
        if (depth := depth + line.count("(") - line.count(")")) <= 0:
            yield " ".join(held)
            held = []
    yield " ".join(held)
