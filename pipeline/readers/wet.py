"""WARC files, through warcio: the English paragraphs of each page, from Common Crawl's text or from HTML."""

import re
from collections.abc import Iterator

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import markup
from phrasemill.pipeline.readers.prose import web_prose
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input
from phrasemill.pipeline.readers.unpacking import first_bytes

_REMEDY = "download it again, and use it as it was downloaded: saving it anew changes its records' lengths"


def recognises(head: str) -> object:
    return re.match(r"WARC/\d+\.\d+\s*\n", head)


def _records(source: Input) -> Iterator[tuple[ArcWarcRecord, bytes]]:
    """Each record with its content. warcio itself passes over a cut or a wrong length."""
    before = max(first_bytes(source, 512).find(b"WARC/"), 0)
    source.stream.read(before)
    records, number = WARCIterator(source.stream), 0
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
    for number, (record, content) in enumerate(_records(source), start=1):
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
                text = source.decode(content, key)
            except PhrasemillError as error:
                # A crawl holds pages in every encoding there is.
                source.skip(key, "page in another encoding", error.cause)
                continue
            if is_html and not markup.is_within_limits(text):
                source.broken(key, "too many tags")
            else:
                text = markup.page_text(text, drop) if is_html else text
                yield Document(source.id(key), web_prose(text.split("\n"), drop))
