"""Words that each reader gives per CPU-second, as a multiple of the parser's."""

import csv
import gzip
import json
import lzma
import textwrap
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from perf.harness import Bench, Figure
from phrasemill.datasets import catalogue
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.settings.corpus import CorpusSettings

_SECONDS = 1.0
_WIKIPEDIA = "MediaWiki dump"
_SAMPLES = {
    "Gigaword SGML": "gigaword-sgml/NYT_ENG_20070319.0077.xml",
    "vertical": "wacky-vertical/ukwac_dep_parsed.gz",
    "BNC": "bnc-xml/FX8.xml",
    "WikiExtractor": "wikiextractor/wiki_47",
    "WikiExtractor JSON": "wikiextractor/json/wiki_11",
    "WET": "commoncrawl-wet/CC-MAIN-2026-12-excerpt.warc.wet",
    "CoNLL-U": "conllu/GUM_news_crane.conllu",
    "Penn brackets": "ptb-mrg/wsj_0003.mrg",
}


def _written(bench: Bench) -> dict[str, Path]:
    """A million words of real text in the formats that have no sample."""
    jsonl = sorted((bench.data / "corpus").glob("enwiki*.jsonl.xz"))[0]
    with lzma.open(jsonl) as lines:
        texts: list[str] = [json.loads(line)["text"] for line in lines]
    paths = {name: bench.scratch / name for name in ("plain text", "JSON", "CSV", "Parquet", "ukWaC text")}
    wrapped = (textwrap.fill(paragraph, 72) for text in texts for paragraph in text.split("\n"))
    paths["plain text"].write_text("\n\n".join(wrapped), encoding="utf-8")
    paths["JSON"].write_text(json.dumps([{"text": text} for text in texts]), encoding="utf-8")
    with paths["CSV"].open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *enumerate(texts)])
    pq.write_table(pa.table({"text": texts}), paths["Parquet"])
    pages = (f"CURRENT URL page-{number}\n{' '.join(text.split())}\n" for number, text in enumerate(texts))
    paths["ukWaC text"].write_text("".join(pages), encoding="utf-8")
    # Released as long gzip files, which costs much here: most of the bytes are annotations.
    annotated = bench.scratch / "annotated.gz"
    stories = (bench.data / "formats/agiga-xml/gigaword_test_1.txt").read_bytes()
    annotated.write_bytes(gzip.compress(stories * 100))
    return {"JSON Lines": jsonl, "Annotated Gigaword": annotated, **paths}


def words_per_second(path: Path) -> float:
    """Unpacking and telling the format included. A small file is read many times."""
    settings = CorpusSettings(gigaword_types=["story", "multi"])
    words, started = 0, time.process_time()
    while (seconds := time.process_time() - started) < _SECONDS:
        words += sum(document.words for document in read_file(path, path.name, settings, Tally()))
    return words / seconds


def measure(bench: Bench) -> list[Figure]:
    paths = {_WIKIPEDIA: catalogue.fetch(catalogue.entries()["quick-start/enwiki-articles.xml.bz2"])}
    paths |= {name: bench.data / "formats" / sample for name, sample in _SAMPLES.items()} | _written(bench)
    speeds = {name: words_per_second(path) for name, path in paths.items()}
    return [
        Figure(
            f"{name} reader / parser",
            speed / bench.parser_words_per_second,
            at_least=2 if name == _WIKIPEDIA else 1,
            details={"words per second": round(speed)},
        )
        for name, speed in speeds.items()
    ]
