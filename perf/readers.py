"""Words that each reader gives per CPU-second, as a multiple of the parser's, and its peak memory."""

import bz2
import gzip
import html
import json
import lzma
import multiprocessing
import re
import textwrap
import time
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from email.message import EmailMessage
from functools import partial
from itertools import cycle
from pathlib import Path

from perf.harness import Bench, Figure
from phrasemill.datasets import catalogue
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.settings.corpus import CorpusSettings

_FILE_BYTES = 50_000_000
_SAMPLES = {
    "Gigaword SGML": "gigaword-sgml/NYT_ENG_20070319.0077.xml",
    "Annotated Gigaword": "agiga-xml/gigaword_test_1.txt",
    "vertical": "wacky-vertical/ukwac_dep_parsed.gz",
    "WikiExtractor": "wikiextractor/wiki_47",
    "WikiExtractor JSON": "wikiextractor/json/wiki_11",
    "WET": "commoncrawl-wet/CC-MAIN-2026-12-excerpt.warc.wet",
    "CoNLL-U": "conllu/GUM_news_crane.conllu",
    "Penn brackets": "ptb-mrg/wsj_0003.mrg",
}


def _repeated(pieces: Iterable[str], size: int = _FILE_BYTES) -> Iterator[str]:
    for piece in cycle(pieces):
        yield piece
        if (size := size - len(piece)) < 0:
            return


def _write(
    path: Path, pieces: Iterable[str], start: str = "", end: str = "", size: int = _FILE_BYTES
) -> None:
    # The largest corpora come as gzip files, which costs much where most of the bytes are annotations.
    with gzip.open(path, "wt", 1, encoding="utf-8", newline="") as file:
        file.writelines([start, *_repeated(pieces, size), end])


def _unpacked(path: Path) -> str:
    data = path.read_bytes()
    return {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)(data).decode()


def _write_inner(path: Path, sample: Path, first: str, last: str) -> None:
    """XML has one root, so only what lies between the two marks is repeated."""
    text = _unpacked(sample)
    start, end = text.index(first), text.rindex(last) + len(last)
    _write(path, [text[start:end]], text[:start], text[end:])


def _write_parquet(path: Path, texts: list[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"text": list(_repeated(texts))}), path, use_dictionary=False)


def _write_workbook(path: Path, texts: list[str]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["id", "stars", "text"])
    for number, text in enumerate(_repeated(texts)):
        sheet.append([number, number % 5, f"{number}. {text}"])
    book.save(path)


def _message(text: str) -> str:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.org", "b@example.org", "Notes"
    message.set_content(textwrap.fill(text, 72), cte="quoted-printable")
    return f"From a@example.org Mon May  3 10:00:00 2021\n{message}\n"


def _cues(texts: list[str]) -> Iterator[str]:
    lines = (line for text in texts for line in textwrap.wrap(text, 70))
    return (f"{number}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n" for number, line in enumerate(lines))


def _writers(bench: Bench) -> dict[str, tuple[str, Callable[[Path], None]]]:
    """For each format, a file's suffix and what writes it. A record is a paragraph of Wikipedia."""
    with lzma.open(sorted((bench.data / "corpus").glob("enwiki*.jsonl.xz"))[0]) as lines:
        texts = [text for line in lines for text in json.loads(line)["text"].split("\n") if len(text) > 80]
    texts, samples = texts[:3000], bench.data / "formats"
    records = [json.dumps({"id": number, "text": text}) for number, text in enumerate(texts)]
    quoted = ['"{}"'.format(text.replace('"', '""')) for text in texts]
    linked = [re.sub(r"\b[A-Z]\w{5,}", r"[\g<0>](/wiki/\g<0>)", text) for text in texts]
    marked = [
        re.sub(r"\b[A-Z]\w{5,}", r'<a href="/wiki/\g<0>">\g<0></a>', html.escape(text)) for text in texts
    ]
    wikipedia = catalogue.fetch(catalogue.entries()["quick-start/enwiki-articles.xml.bz2"])
    cirrus = (json.dumps({"namespace": 0, "title": "A", "source_text": text}) for text in texts)
    keyed = (f'"{number}": {json.dumps(text)},' for number, text in enumerate(_repeated(texts)))
    as_text: dict[str, tuple[str, Iterable[str], str, str]] = {
        "plain text": ("txt", (f"{textwrap.fill(text, 72)}\n\n" for text in texts), "", ""),
        "JSON Lines": ("jsonl", (f"{record}\n" for record in records), "", ""),
        "JSON array": ("json", (f"{record}," for record in records), "[", '{"text": ""}]'),
        "JSON in a wrapper": ("json", (f"{record}," for record in records), '{"data": [', '{"text": ""}]}'),
        "JSON by column": ("json", keyed, '{"text": {', '"-1": ""}}'),
        "CSV": ("csv", (f"1,{text}\n" for text in quoted), "id,text\n", ""),
        "CSV with HTML": (
            "csv",
            (f'1,"<p>{text.replace(chr(34), chr(39))}</p>"\n' for text in marked),
            "id,text\n",
            "",
        ),
        "ukWaC text": ("txt", (f"CURRENT URL page\n{text}\n" for text in texts), "", ""),
        "CirrusSearch": ("json", (f'{{"index": {{"_id": 1}}}}\n{page}\n' for page in cirrus), "", ""),
        "mail": ("mbox", map(_message, texts), "", ""),
        "subtitles": ("srt", _cues(texts), "", ""),
        "Markdown": ("md", (f"{text}\n\n" for text in linked), "", ""),
    }
    page = (f"<p>{text}</p>\n" for text in marked)
    return {
        "MediaWiki dump": ("xml.gz", partial(_write_inner, sample=wikipedia, first="<page>", last="</page>")),
        "BNC": (
            "xml.gz",
            partial(_write_inner, sample=samples / "bnc-xml/FX8.xml", first="<u ", last="</u>"),
        ),
        **{
            name: ("gz", partial(_write, pieces=[_unpacked(samples / sample)]))
            for name, sample in _SAMPLES.items()
        },
        **{
            name: (f"{suffix}.gz", partial(_write, pieces=pieces, start=start, end=end))
            for name, (suffix, pieces, start, end) in as_text.items()
        },
        # A page is one record, so this is about the largest that is read.
        "HTML": ("html.gz", partial(_write, pieces=page, size=7_000_000)),
        "Parquet": ("parquet", partial(_write_parquet, texts=texts)),
        "xlsx": ("xlsx", partial(_write_workbook, texts=texts)),
    }


def _read(path: Path) -> tuple[float, float]:
    """Words per CPU-second, unpacking and cleaning included, and the process's peak in MB."""
    settings, started = CorpusSettings(gigaword_types=["story", "multi"]), time.process_time()
    words = sum(document.words for document in read_file(path, path.name, settings, Tally()))
    seconds = time.process_time() - started
    # getrusage would count the parent's memory too.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return words / seconds, int(peak) / 1000


def measure(bench: Bench, only: Container[str] | None = None) -> list[Figure]:
    figures = []
    for name, (suffix, write) in _writers(bench).items():
        if only is not None and name not in only:
            continue
        write(path := bench.scratch / f"large.{suffix}")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            speed, peak = process.submit(_read, path).result()
        path.unlink()
        ratio = speed / bench.parser_words_per_second
        figures.append(
            Figure(f"{name} reader / parser", ratio, at_least=2, details={"words per second": round(speed)})
        )
        figures.append(Figure(f"{name} reader, peak MB", peak, at_most=500))
    return figures
