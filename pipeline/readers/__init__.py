"""Clean documents from a file of any known format."""

import re
import unicodedata
from collections.abc import Iterator
from typing import IO

from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input, Tally
from phrasemill.pipeline.readers.strays import printable
from phrasemill.pipeline.readers.unpacking import naming_damage, unpack
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import Location, open_stream
from phrasemill.text.normalization import normalize
from phrasemill.text.private import mask_text, mask_trees

_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")
_LEAF = re.compile(r"[^()]\)")


def _finished(document: Document, source: Input) -> Document | None:
    """With single spaces, no blank lines, nothing private and only characters that Parquet can hold."""
    source.tally.records += 1
    text = _UNSTORABLE.sub("", document.text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
    if not (normalize(text[:20]) or normalize(text)):
        source.tally.drop("empty document", document.id)
        return None
    if not source.settings.keep_private:
        text, kinds = (mask_trees if document.form == "trees" else mask_text)(text)
        for kind in kinds:
            source.tally.drop(kind, document.id)
    words = len(_LEAF.findall(text)) if document.form == "trees" else text.count(" ") + text.count("\n") + 1
    return Document(printable(document.id), text, document.form, words)


def read_stream(
    stream: IO[bytes], name: str, place: str, settings: CorpusSettings, tally: Tally
) -> Iterator[Document]:
    """The documents of a file or archive. `name` starts their ids, and `place` starts error messages."""
    with naming_damage(place):
        for source in unpack(Input(stream, name, place, settings, tally)):
            with naming_damage(source.place):
                yield from _read_unpacked(source)


def _read_unpacked(source: Input) -> Iterator[Document]:
    # Listing a corpus imports this package too, and should not wait for the readers' libraries.
    from phrasemill.pipeline.readers.cleaning import cleaned
    from phrasemill.pipeline.readers.formats import FORMATS, detect

    read_as = FORMATS[detect(source)]
    for document in read_as.read(source):
        if len(document.text) > MAX_DOCUMENT_CHARACTERS:
            source.broken(document.id.removeprefix(f"{source.name}:"), TOO_LARGE, document.text)
        elif finished := _finished(cleaned(document, read_as, source), source):
            yield finished
    if "text" in vars(source) and source.text.lines_not_utf8:
        source.tally.counts["cp1252 lines"] += source.text.lines_not_utf8


def read_file(path: Location, name: str, settings: CorpusSettings, tally: Tally) -> Iterator[Document]:
    with open_stream(path) as stream:
        yield from read_stream(stream, name, str(path), settings, tally)
