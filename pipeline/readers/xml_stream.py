"""XML read as a stream, in bounded memory. Entities declared in a DTD are refused, never expanded."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, MAX_NESTING, TOO_LARGE, Input

_BLOCK_CHARACTERS = 1 << 18
_PROLOGUE = r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)"
_ROOT = re.compile(rf"(?>{_PROLOGUE}*)<([\w:.-]+)[\s>/]", re.S)


def root_element(head: str) -> str:
    return root[1] if (root := _ROOT.match(head)) else ""


class XmlReader:
    """Subclasses handle the events, and take what they have gathered each time that `feed` yields."""

    def __init__(self, source: Input) -> None:
        self.source = source
        self._depth, self._encoding = 0, "utf-8"
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.buffer_size = 1 << 16
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self.characters
        self._parser.EntityDeclHandler = self._refuse_entity
        self._parser.XmlDeclHandler = self._declare

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        raise NotImplementedError

    def characters(self, text: str) -> None:
        raise NotImplementedError

    def _refusal(self, cause: str, remedy: str) -> PhrasemillError:
        return PhrasemillError(f"{self.source.place}:{self._parser.CurrentLineNumber}", cause, remedy)

    def _declare(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self._encoding = encoding or "utf-8"

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._refusal(
            f"it declares the entity {name[:40]!r}", "write out the entities and remove the DTD"
        )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._refusal(f"elements are nested more than {MAX_NESTING} deep", "check the file")
        self.start(tag, attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self.end(tag)

    def feed(self) -> Iterator[None]:
        fed = 0
        for block in self.source.text.blocks(_BLOCK_CHARACTERS, _BLOCK_CHARACTERS):
            data = (block if fed else block.lstrip()).encode()
            try:
                self._parser.Parse(data, False)
            except expat.ExpatError as error:
                cause = f"the XML is not well formed ({expat.ErrorString(error.code)})"
                raise self._refusal(cause, "download the file again, or mend that line") from error
            self.source.check_declared(self._encoding)
            fed += len(data)
            # The position wraps round where Expat counts in 32 bits.
            if (fed - self._parser.CurrentByteIndex) % 2**32 > MAX_DOCUMENT_CHARACTERS:
                raise self._refusal(f"a tag or comment has {TOO_LARGE}", "check the file")
            yield
        try:
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self.source.truncated("the XML ends before its root element does") from error
        yield
