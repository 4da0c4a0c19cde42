"""Readers of the sentence benchmarks. Their quotes are unbalanced, so no CSV reader may see them."""

import re
from collections.abc import Iterator
from pathlib import Path

from phrasemill.evaluation.items import Item, in_split
from phrasemill.text.brackets import unescape

_SPLITS = ("train", "dev", "test")
_MSRVID_TEST, _MSRVID_TRAIN = ["MSRvid", "2012test"], ["MSRvid", "2012train"]


def _rows(path: Path) -> list[list[str]]:
    return [line.decode().split("\t") for line in path.read_bytes().splitlines()]


def read_sick(*parts: Path) -> Iterator[Item]:
    for split, path in zip(_SPLITS, parts, strict=False):
        for _, first, second, rating, label in _rows(path)[1:]:
            yield Item((first, second), float(rating), label, split)


def read_sick_development(train: Path, trial: Path) -> Iterator[Item]:
    """A cosine needs no training, so both parts are free to tune on."""
    return (item._replace(split="dev") for item in read_sick(train, trial))


def read_sts(pairs: Path, ratings: Path) -> Iterator[Item]:
    for pair, (rating,) in zip(_rows(pairs), _rows(ratings), strict=True):
        yield Item(tuple(pair), float(rating))


def read_msrvid(*parts: Path) -> Iterator[Item]:
    """STS Benchmark holds all 750 test pairs of MSRvid 2012, spread over its three files.

    The training pairs are those outside its last file, the test split, that do not repeat a test pair.
    """
    rows = [row for path in parts for row in _rows(path) if row[1:3] == _MSRVID_TEST]
    for row in sorted(rows, key=lambda row: int(row[3])):
        yield Item(tuple(row[5:7]), float(row[4]))
    scored = set(map(_wording, rows))
    for row in (row for path in parts[:-1] for row in _rows(path)):
        if row[1:3] == _MSRVID_TRAIN and _wording(row) not in scored:
            yield Item(tuple(row[5:7]), float(row[4]), split="train")


def _wording(row: list[str]) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(re.findall(r"\w+", text.lower())) for text in row[5:7])


def read_onwn2(pairs: Path, ratings: Path, *sts_benchmark: Path) -> Iterator[Item]:
    """It has no training pairs of its own, so PLF's cues are weighted on MSRvid's."""
    yield from read_sts(pairs, ratings)
    yield from in_split(read_msrvid(*sts_benchmark), "train")


def read_sts_benchmark(dev: Path, test: Path) -> Iterator[Item]:
    """The development split goes without the msrvid test pairs, which its file also holds."""
    for split, path in (("dev", dev), ("test", test)):
        for row in _rows(path):
            if split == "test" or row[1:3] != _MSRVID_TEST:
                yield Item(tuple(row[5:7]), float(row[4]), split=split)


def read_sst(*parts: Path) -> Iterator[Item]:
    for split, path in zip(_SPLITS, parts, strict=True):
        for (line,) in _rows(path):
            label, *tokens = line.replace("-lrb-", "(").replace("-rrb-", ")").split()
            sentence = " ".join(map(unescape, tokens))
            yield Item((sentence,), label="positive" if label == "1" else "negative", split=split)
