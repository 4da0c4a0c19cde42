"""Documents from a file of any known format. A new format is a module, a line in FORMATS and a name in
`corpus.format`."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import (
    bnc,
    conllu,
    gigaword,
    json_records,
    mediawiki,
    penn,
    plain,
    tables,
    wacky,
    wet,
    wikiextractor,
)
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input, Tally
from phrasemill.pipeline.readers.strays import printable
from phrasemill.pipeline.readers.unpacking import first_bytes, naming_damage, unpack
from phrasemill.pipeline.readers.xml_stream import root_element
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import Location, open_stream
from phrasemill.text.decoding import decode, is_binary
from phrasemill.text.normalization import normalize

_HEAD_BYTES = 1 << 16
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")
_LEAF = re.compile(r"[^()]\)")
_PACKED_SUFFIX = re.compile(r"(?:\.(?:gz|bz2|xz|zst))+$")


class Format(NamedTuple):
    read: Callable[[Input], Iterator[Document]]
    recognises: Callable[[str], object] | None = None  # given the start of the text


# In the order in which they are tried.
FORMATS = {
    "wet": Format(wet.read, wet.recognises),
    "mediawiki": Format(mediawiki.read, mediawiki.recognises),
    "bnc": Format(bnc.read, bnc.recognises),
    "wikiextractor": Format(wikiextractor.read, wikiextractor.recognises),
    "gigaword": Format(gigaword.read, gigaword.recognises),
    "vertical": Format(wacky.read_vertical, wacky.recognises_vertical),
    "ukwac-text": Format(wacky.read_text, wacky.recognises_text),
    "cirrussearch": Format(wikiextractor.read_cirrus, wikiextractor.recognises_cirrus),
    "jsonl": Format(json_records.read_lines, json_records.recognises_lines),
    "json": Format(json_records.read_values, json_records.recognises_values),
    "conllu": Format(conllu.read, conllu.recognises),
    "penn": Format(penn.read, penn.recognises),
    "csv": Format(tables.read_csv, tables.recognises),
    "tsv": Format(tables.read_tsv),
    "parquet": Format(tables.read_parquet),
    "plain": Format(plain.read),
}
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}


def detect(source: Input) -> str:
    """The content decides. The extension counts only where the content could be plain text."""
    if source.settings.format != "auto":
        return source.settings.format
    head = first_bytes(source, _HEAD_BYTES)
    # The fifth byte opens the first page's header.
    if head.startswith(b"PAR1") and (head[4:5] == b"\x15" or is_binary(head)):
        return "parquet"
    if is_binary(head):
        remedy = "export it as text, or add its name to corpus.exclude"
        raise PhrasemillError(source.place, "this is a binary file of no known format", remedy)
    text = decode(head, source.place).lstrip()
    for name, candidate in FORMATS.items():
        if candidate.recognises and candidate.recognises(text):
            return name
    _refuse_markup(text, source.place)
    return _SUFFIXES.get(Path(_PACKED_SUFFIX.sub("", source.place.lower())).suffix, "plain")


def _refuse_markup(text: str, place: str) -> None:
    root = root_element(text)
    if root.lower() == "html" or text[:14].lower() == "<!doctype html":
        cause = "this is a web page, perhaps the error page of a failed download"
    elif text.startswith("<?xml") or (root and f"</{root}>" in text):
        cause = f"this is XML of no known format (its root is <{root}>)"
    elif text.startswith("{\\rtf"):
        cause = "this is rich text (RTF)"
    elif text.startswith("version https://git-lfs"):
        cause = "this is a Git LFS pointer, not the file itself"
    else:
        return
    raise PhrasemillError(place, cause, "replace it, add its name to corpus.exclude, or set corpus.format")


def _finished(document: Document, source: Input) -> Document | None:
    """With single spaces, no blank lines and only characters that Parquet can hold."""
    source.tally.records += 1
    text = _UNSTORABLE.sub("", document.text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
    if not (normalize(text[:20]) or normalize(text)):
        source.tally.drop("empty document", document.id)
        return None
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
    for document in FORMATS[detect(source)].read(source):
        if len(document.text) > MAX_DOCUMENT_CHARACTERS:
            source.broken(document.id.removeprefix(f"{source.name}:"), TOO_LARGE, document.text)
        elif finished := _finished(document, source):
            yield finished
    if "text" in vars(source) and source.text.fallback_lines:
        source.tally.counts["cp1252 lines"] += source.text.fallback_lines


def read_file(path: Location, name: str, settings: CorpusSettings, tally: Tally) -> Iterator[Document]:
    with open_stream(path) as stream:
        yield from read_stream(stream, name, str(path), settings, tally)
