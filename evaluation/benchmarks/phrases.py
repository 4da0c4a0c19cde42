"""The phrase benchmarks: as plain strings to score any model on, and as tagged pairs to train on."""

from collections.abc import Iterator
from pathlib import Path

from phrasemill.evaluation.benchmarks import bigram_files
from phrasemill.evaluation.benchmarks.own_pairs import pairs_task
from phrasemill.evaluation.items import Item
from phrasemill.text.decoding import read_lines
from phrasemill.training.supervised.pairs import Pairs, Parse, Record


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


def read_turney_development(train: Path) -> Iterator[Item]:
    return (item._replace(split="dev") for item in read_turney(train))


def bird_pairs(parse: Parse, path: Path) -> Pairs:
    pairs = pairs_task(list(read_bird(path)), parse, path)
    pairs.notes.append("BiRD has no splits. These are by first term, so scores on all of it will differ.")
    return pairs


def ppdb_pairs(_: Parse, train: Path, dev: Path, test: Path) -> Pairs:
    read = bigram_files.read_ppdb_bigrams
    return Pairs("words", {"train": read(train), "dev": read(dev), "test": read(test)})


def semeval_pairs(_: Parse, train: Path, test: Path) -> Pairs:
    read = bigram_files.read_semeval
    return Pairs("binary", {"train": read(train), "test": read(test)})


def turney_pairs(_: Parse, train: Path, test: Path) -> Pairs:
    read = bigram_files.read_turney
    return Pairs("choice", {"train": read(train), "test": read(test)})
