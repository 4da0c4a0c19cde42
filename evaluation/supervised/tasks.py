"""The built-in supervised tasks: which catalogue files each is made of, and what reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from phrasemill.evaluation.items import Item
from phrasemill.evaluation.supervised import bigram_files, ppdb
from phrasemill.evaluation.supervised.own_pairs import pairs_task
from phrasemill.evaluation.supervised.records import Kind, Pairs, Parse, Record
from phrasemill.evaluation.supervised.wordnet import read_wordnet
from phrasemill.text.decoding import read_lines

Reader = Callable[[Sequence[Path], Parse], Pairs]


@dataclass(frozen=True)
class PairTask:
    title: str
    read: Reader
    files: Sequence[str] = ()

    @property
    def entries(self) -> list[str]:
        return [f"benchmarks/{file}" for file in self.files]


def _file_for_each(kind: Kind, read: Callable[[Path], list[Record]], *splits: str) -> Reader:
    return lambda paths, _: Pairs(kind, dict(zip(splits, map(read, paths), strict=True)))


def _read_bird(paths: Sequence[Path], parse: Parse) -> Pairs:
    rows = [line.split("\t") for line in read_lines(paths[0])][1:]
    pairs = pairs_task([Item((row[1], row[2]), float(row[6])) for row in rows], parse, paths[0])
    pairs.notes.append("BiRD has no splits. These are by first term, so scores on all of it will differ.")
    return pairs


PAIR_TASKS = {
    "wordnet": PairTask("WordNet, multiword noun to synonym", lambda _, parse: read_wordnet(parse)),
    "ppdb": PairTask(
        "PPDB, bigram to word (the paper's Table 6)",
        _file_for_each("words", bigram_files.read_ppdb_bigrams, "train", "dev", "test"),
        [f"ppdb_b2u/ppdb.xxl.b2u.{split}" for split in ("train", "dev", "test")],
    ),
    "semeval": PairTask(
        "SemEval-2013 task 5a (the paper's Table 7)",
        _file_for_each("binary", bigram_files.read_semeval, "train", "test"),
        ["semeval2013/en.trainSet", "semeval2013/en.testSet"],
    ),
    "turney": PairTask(
        "Turney's noun-modifier questions (the paper's Table 7)",
        _file_for_each("choice", bigram_files.read_turney, "train", "test"),
        ["turney2012/jair.train", "turney2012/jair.test"],
    ),
    "ppdb-ngram": PairTask(
        "PPDB, n-gram to n-gram (after the paper's Table 8)",
        lambda paths, parse: ppdb.read_samples(parse, paths[:2], paths[2:]),
        [
            "ppdb2_human/ppdb-sample.tsv",
            "ppdb2_human/wiki-sample.tsv",
            "ppdb2_pairs/ppdb.json",
            "ppdb2_pairs/ppdb_filtered.json",
        ],
    ),
    "bird": PairTask("BiRD, relatedness of bigrams", _read_bird, ["bird/BiRD.txt"]),
}
