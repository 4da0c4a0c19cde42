"""The phrase benchmarks as plain strings. The supervised tasks' readers take the files apart."""

from collections.abc import Iterator
from pathlib import Path

from phrasemill.evaluation.items import Item
from phrasemill.evaluation.supervised import bigram_files
from phrasemill.evaluation.supervised.records import Record
from phrasemill.text.decoding import read_lines


def _texts(record: Record) -> tuple[str, ...]:
    return tuple(phrase.text for phrase in record.phrases)


def read_bird(path: Path) -> Iterator[Item]:
    for row in [line.split("\t") for line in read_lines(path)][1:]:
        yield Item((row[1], row[2]), float(row[6]))


def read_ppdb(dev: Path, test: Path) -> Iterator[Item]:
    for split, path in (("dev", dev), ("test", test)):
        for record in bigram_files.read_ppdb_bigrams(path):
            yield Item(_texts(record), split=split)


def read_semeval(train: Path, test: Path) -> Iterator[Item]:
    for split, path in (("train", train), ("test", test)):
        for record in bigram_files.read_semeval(path):
            yield Item(_texts(record), record.label, split=split)


def read_turney(test: Path) -> Iterator[Item]:
    """The bigram, the answer, four wrong choices, and last the bigram reversed."""
    for record in bigram_files.read_turney(test):
        yield Item((*_texts(record), " ".join(record.phrases[0].tokens[::-1])))
