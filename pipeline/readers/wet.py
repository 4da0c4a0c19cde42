"""WARC files, through warcio: the English paragraphs of each page, from Common Crawl's text or from HTML."""

import re
from collections.abc import Iterator
from typing import IO

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import markup
from phrasemill.pipeline.readers.prose import web_prose
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input, Lines
from phrasemill.pipeline.readers.unpacking import first_bytes, stream_of

_REMEDY = "download or copy it again"
_HEAD_BYTES = 1 << 16
_VERSION = re.compile(r"WARC/\d+\.\d+\s*")
_LENGTH = re.compile(rb"^Content-Length: *(\d{1,15})\r\n(?:.+\r\n)*?\r\n", re.M | re.I)
_RECORD_END = b"\r\n\r\n"


def recognises(head: str) -> object:
    return re.match(r"WARC/\d+\.\d+\s*\n", head)


def _is_saved_again(head: bytes) -> bool:
    """Whether this is a WET file whose stated lengths no longer hold. Raw pages cannot be mended."""
    ends = [length.end() + int(length[1]) for length in _LENGTH.finditer(head)]
    holds = bool(ends) and all(_RECORD_END.startswith(head[end : end + 4]) for end in ends)
    return not holds and b"WARC-Type: response" not in head


def _measured_again(source: Input) -> Iterator[bytes]:
    """The records in UTF-8 and with true lengths, for warcio. Their bounds are told from the lines."""
    headers: list[str] = []
    body: Lines | None = None
    start = 1
    missing = blanks = 0  # bytes that the stated length still promises, and blank lines just passed

    def record() -> bytes:
        content = "\n".join(body.items if body else []).encode()
        if body and body.too_large:
            content = content.ljust(MAX_DOCUMENT_CHARACTERS + 1)
        if body is None or missing > 0:
            raise source.truncated(f"the record that starts on line {start:,} is not whole")
        return (
            "\r\n".join([*headers, f"Content-Length: {len(content)}\r\n\r\n"]).encode()
            + content
            + _RECORD_END
        )

    for number, line in source.lines():
        # A page may quote a record's first line.
        if body and _VERSION.fullmatch(line) and (blanks >= 2 or (blanks and missing <= 0)):
            yield record()
            headers, body, missing, start = [], None, 0, number
        blanks = 0 if line.strip() else blanks + 1
        if body:
            body.add(line)
            missing -= len(line.encode()) + 2  # The line end may have been CRLF.
        elif blanks:
            body = Lines() if headers else None
        elif length := re.fullmatch(r"Content-Length: *([0-9]{1,15})\s*", line, re.I):
            missing = int(length[1])
        elif len(headers) < 100:
            headers.append(line[:2000])
    yield record()


def _records(source: Input, stream: IO[bytes]) -> Iterator[tuple[ArcWarcRecord, bytes]]:
    """Each record with its content. warcio itself passes over a cut or a wrong length."""
    records, number = WARCIterator(stream), 0
    try:
        for number, record in enumerate(records, start=1):
            content = record.content_stream().read(MAX_DOCUMENT_CHARACTERS + 1)
            records.read_to_end()
            if record.length is None or record.raw_stream.limit:
                raise PhrasemillError(source.place, f"the file is cut short in record {number:,}", _REMEDY)
            if records.err_count:
                raise PhrasemillError(source.place, f"record {number:,} is not of its stated length", _REMEDY)
            yield record, content
    except (ArchiveLoadFailed, AttributeError) as error:  # the second for a record without an address
        raise PhrasemillError(
            source.place, f"record {number + 1:,} is cut short or not WARC", _REMEDY
        ) from error


def read(source: Input) -> Iterator[Document]:
    head = first_bytes(source, _HEAD_BYTES)
    if is_saved_again := _is_saved_again(head):
        stream = stream_of(_measured_again(source))
    else:
        stream = source.stream
        stream.read(max(head.find(b"WARC/", 0, 512), 0))
    for number, (record, content) in enumerate(_records(source, stream), start=1):
        key = record.rec_headers.get_header("WARC-Target-URI", "")[:300] or number
        language = (
            record.rec_headers.get_header("WARC-Identified-Content-Language", "").partition(",")[0].strip()
        )
        http, drop = record.http_headers, source.dropper(key)
        is_html = (
            record.rec_type == "response"
            and http
            and http.get_statuscode() == "200"
            and "html" in http.get_header("Content-Type", "")
        )
        if record.rec_type != "conversion" and not is_html:
            drop("not a page", str(record.rec_type))
        elif language not in ("", "eng", "en"):
            source.skip(key, "other language", language)
        elif len(content) > MAX_DOCUMENT_CHARACTERS:
            source.broken(key, TOO_LARGE)
        else:
            try:
                text = content.decode() if is_saved_again else source.decode(content, key)
            except PhrasemillError as error:
                # A crawl holds pages in every encoding there is.
                source.skip(key, "page in another encoding", error.cause)
                continue
            if is_html and not markup.is_within_limits(text):
                source.broken(key, "too many tags")
            else:
                text = markup.page_text(text, drop) if is_html else text
                yield Document(source.id(key), web_prose(text.split("\n"), drop))
