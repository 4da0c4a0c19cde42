"""The formats, and how each is told. A new one is a module, a line here and a name in `corpus.format`."""

import io
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import (
    bnc,
    conllu,
    dictionaries,
    gigaword,
    json_records,
    mail,
    mediawiki,
    pages,
    parquet,
    penn,
    plain,
    subtitles,
    tables,
    trec,
    wacky,
    wet,
    wikiextractor,
    workbooks,
)
from phrasemill.pipeline.readers.layouts import layout_of
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.unpacking import first_bytes
from phrasemill.pipeline.readers.xml_stream import root_element

_HEAD_BYTES = 1 << 16
_PACKED_SUFFIX = re.compile(r"(?:\.(?:gz|bz2|xz|zst))+$")
_CODE_SUFFIX = re.compile(
    r"\.(?:py|ipynb|c|h|[ch]pp|java|rs|rb|[jt]sx?|css|sh|sql|tex|bib|ya?ml|toml|ini|cfg)"
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FOREIGN = {
    b"%PDF-": "a PDF file, which is binary",
    b"{\\rtf": "rich text (RTF)",
    b"\xd0\xcf\x11\xe0": "an office document in an old binary format, or an encrypted one",
    b"version https://git-lfs": "a Git LFS pointer, not the file itself",
}


class Format(NamedTuple):
    read: Callable[[Input], Iterator[Document]]
    recognises: Callable[[str], object] | None = None  # given the start of the text
    suffixes: tuple[str, ...] = ()
    may_be_wrapped: bool = False  # its lines are joined once they are clean
    is_rendered: bool = False  # its reader has interpreted its markup


# In the order in which they are tried.
FORMATS = {
    "wet": Format(wet.read, wet.recognises, is_rendered=True),
    "mediawiki": Format(mediawiki.read, mediawiki.recognises, is_rendered=True),
    "bnc": Format(bnc.read, bnc.recognises),
    "trec": Format(trec.read, trec.recognises, may_be_wrapped=True),
    "wikiextractor": Format(wikiextractor.read, wikiextractor.recognises),
    "gigaword": Format(gigaword.read, gigaword.recognises),
    "vertical": Format(wacky.read_vertical, wacky.recognises_vertical),
    "ukwac-text": Format(wacky.read_text, wacky.recognises_text),
    "cirrussearch": Format(wikiextractor.read_cirrus, wikiextractor.recognises_cirrus, is_rendered=True),
    "jsonl": Format(json_records.read_lines, json_records.recognises_lines, (".jsonl", ".ndjson"), True),
    "json": Format(json_records.read_values, json_records.recognises_values, (".json",), True),
    "conllu": Format(conllu.read, conllu.recognises),
    "penn": Format(penn.read, penn.recognises),
    "mail": Format(mail.read, mail.recognises, (".mbox", ".eml"), True),
    "subtitles": Format(subtitles.read, subtitles.recognises, (".srt", ".vtt")),
    "medic": Format(dictionaries.read_medic, dictionaries.recognises_medic),
    "csv": Format(tables.read_csv, tables.recognises, (".csv",), True),
    "tsv": Format(tables.read_tsv, None, (".tsv",), True),
    "parquet": Format(parquet.read, may_be_wrapped=True),
    "xlsx": Format(workbooks.read, may_be_wrapped=True),
    "html": Format(pages.read_html, None, (".html", ".htm", ".xhtml", ".shtml"), True, is_rendered=True),
    "markdown": Format(pages.read_markdown, None, (".md", ".markdown", ".mdx"), is_rendered=True),
    "plain": Format(plain.read),
}


def detect(source: Input) -> str:
    """The content decides. The extension counts only where the content could be plain text."""
    if source.settings.format != "auto":
        return source.settings.format
    head = first_bytes(source, _HEAD_BYTES)
    # The fifth byte opens the first page's header.
    if head.startswith(b"PAR1") and (head[4:5] == b"\x15" or b"\0" in head):
        return "parquet"
    if head.startswith(b"PK\x03\x04"):  # `unpack` has opened every other zip file
        return "xlsx"
    if kind := next((kind for start, kind in _FOREIGN.items() if head.startswith(start)), None):
        raise _refusal(source, f"this is {kind}")
    text = _head_text(head, source)
    suffix = PurePosixPath(_PACKED_SUFFIX.sub("", source.place.lower())).suffix
    if _CODE_SUFFIX.fullmatch(suffix):
        raise _not_running_text(source, f"program code or settings, by its {suffix}")
    by_suffix = next((name for name, known in FORMATS.items() if suffix in known.suffixes), None)
    is_page = by_suffix in ("html", "markdown")
    for name, candidate in FORMATS.items():
        if candidate.recognises and not (is_page and name == "csv") and candidate.recognises(text):
            # Without a header, a table of tags or of a log's fields is only another layout.
            if name == "csv" and not by_suffix and not tables.has_text_column(text, source):
                _refuse_layout(text, source)
            return (
                "jsonl"
                if name == "json" and by_suffix == "jsonl" and json_records.is_one_line(text)
                else name
            )
    if not is_page:
        _refuse_markup(text, source)
    if not by_suffix:
        _refuse_layout(text, source)
    return by_suffix or "plain"


def _head_text(head: bytes, source: Input) -> str:
    """Enough to tell the format by. The reader decodes the file again, and strictly."""
    reader = source.reader_of(io.BytesIO(head))
    reader.is_strict = False
    text = "".join(reader.blocks()).lstrip()
    if len(_CONTROL.findall(text[:8192])) > 1 + min(len(text), 8192) / 50:
        remedy = "export it as text, add its name to corpus.exclude, or, if it is text, set corpus.encoding"
        raise PhrasemillError(f"{source.place}:1", "this is a binary file of no known format", remedy)
    return text


def _refusal(source: Input, cause: str) -> PhrasemillError:
    return PhrasemillError(
        source.place, cause, "replace it, add its name to corpus.exclude, or set corpus.format"
    )


def _refuse_markup(text: str, source: Input) -> None:
    root = root_element(text)
    if root.lower() == "html" or text[:14].lower() == "<!doctype html":
        cause = (
            "this is a web page under another name than .html, perhaps the error page of a failed download"
        )
        raise _refusal(source, cause)
    is_fragment = root.lower() in ("p", "div", "b", "i", "a", "h1", "h2", "span", "strong")
    if text.startswith("<?xml") or (root and f"</{root}>" in text and not is_fragment):
        raise _refusal(source, f"this is XML of no known format (its root is <{root}>)")


def _not_running_text(source: Input, layout: str) -> PhrasemillError:
    remedy = (
        "extract its text, add its name to corpus.exclude, or set corpus.format=plain to read it as it is"
    )
    return PhrasemillError(source.place, f"this is not running text: it looks like {layout}", remedy)


def _refuse_layout(text: str, source: Input) -> None:
    if layout := layout_of(text):
        raise _not_running_text(source, layout)
