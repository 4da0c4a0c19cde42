"""Common Crawl's WET files: the English paragraphs of each page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.prose import web_prose
from phrasemill.pipeline.readers.records import TOO_LARGE, Document, Input, Lines

_VERSION = re.compile(r"WARC/\d+\.\d+\s*")
_HEADERS = ("warc-type", "warc-target-uri", "warc-identified-content-language", "content-length")


@dataclass
class _Record:
    line: int
    headers: dict[str, str] = field(default_factory=dict)
    body: Lines | None = None  # None while the headers last
    missing: int = 0  # bytes that Content-Length still promises


def recognises(head: str) -> object:
    return _VERSION.match(head)


def _records(source: Input) -> Iterator[_Record]:
    """Content-Length is checked but not followed, since saving a file again changes its bytes."""
    record, blanks = None, 0
    for number, line in source.lines():
        # A page may quote a record's first line.
        if _VERSION.fullmatch(line) and (not record or blanks >= 2 or (blanks and record.missing <= 0)):
            if record:
                yield record
            record, blanks = _Record(number), 0
            continue
        blanks = 0 if line.strip() else blanks + 1
        if not record:
            if not blanks:
                source.broken(number, "text outside any record", line)
        elif record.body is not None:
            record.body.add(line)
            # Two bytes for the line end, which may have been CRLF.
            record.missing -= (len(line) if line.isascii() else len(line.encode(errors="replace"))) + 2
        elif blanks:
            length = re.fullmatch(r"[0-9]{1,15}", record.headers.get("content-length", ""))
            record.body, record.missing = Lines(), int(length[0]) if length else 0
        else:
            name, _, value = line.partition(":")
            if name.lower() in _HEADERS:
                record.headers[name.lower()] = value.strip()[:300]
    if record and (record.body is None or record.missing > 0):
        raise source.truncated(f"the record that starts on line {record.line} is not whole")
    if record:
        yield record


def read(source: Input) -> Iterator[Document]:
    for record in _records(source):
        kind = record.headers.get("warc-type")
        key = record.headers.get("warc-target-uri", "").strip("<>") or record.line
        language = record.headers.get("warc-identified-content-language", "").partition(",")[0].strip()
        if kind == "response":
            cause = "this is a WARC file of raw web pages"
            raise PhrasemillError(source.place, cause, "use the WET file of the same crawl segment")
        if record.body is None or kind is None or record.missing > 0:
            source.broken(key, f"the record on line {record.line} lacks headers or part of its text")
        elif record.body.too_large:
            source.broken(key, TOO_LARGE)
        elif kind != "conversion":
            source.dropper(key)("not a page", kind)
        elif language not in ("", "eng", "en"):
            source.skip(key, "other language", language)
        else:
            yield Document(source.id(key), web_prose(record.body.items, source.dropper(key)))
