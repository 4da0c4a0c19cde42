"""The benchmarks: which catalogue files each is made of, and what reads them."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from phrasemill.datasets import catalogue
from phrasemill.evaluation.benchmarks import phrases, sentences, words
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.storage.downloads import UnreachableError


class Source:
    """`read` takes the content of each file, in order."""

    def __init__(self, read: Callable[..., Iterator[Item]], *files: str) -> None:
        self.read = read
        self.files = [f"benchmarks/{file}" for file in files]

    def load(self, paths: Sequence[Path]) -> list[Item]:
        return list(self.read(*map(Path.read_bytes, paths)))


class PathSource(Source):
    """`read` takes the path of each file."""

    def load(self, paths: Sequence[Path]) -> list[Item]:
        return list(self.read(*paths))


_SICK = [f"sick/SICK_{part}.txt" for part in ("train", "trial", "test_annotated")]
_STS_BENCHMARK = [f"stsbenchmark/sts-{split}.csv" for split in ("train", "dev", "test")]

SOURCES = {
    "men": Source(words.read_men, "men/MEN_dataset_natural_form_full"),
    "wss": Source(words.read_word_pairs, "wordsim353/wordsim_similarity_goldstandard.txt"),
    "wsr": Source(words.read_word_pairs, "wordsim353/wordsim_relatedness_goldstandard.txt"),
    "rg": Source(words.read_word_pairs, "rg65/EN-RG-65.txt"),
    "ap": Source(words.read_almuhareb_poesio, "ap/ap.csv"),
    "esslli": Source(words.read_esslli, "esslli2008/ESSLLI08_Nouns.rda"),
    "an": Source(words.read_semantic_analogies, "google_analogies/questions-words.txt"),
    "simlex": Source(words.read_simlex, "simlex999/SimLex-999.txt"),
    "bird": PathSource(phrases.read_bird, "bird/BiRD.txt"),
    "turney": PathSource(phrases.read_turney, "turney2012/jair.test"),
    "semeval": PathSource(phrases.read_semeval, "semeval2013/en.trainSet", "semeval2013/en.testSet"),
    "ppdb": PathSource(phrases.read_ppdb, "ppdb_b2u/ppdb.xxl.b2u.dev", "ppdb_b2u/ppdb.xxl.b2u.test"),
    "sick": Source(sentences.read_sick, *_SICK),
    "sick-dev": Source(sentences.read_sick_development, *_SICK[:2]),
    "msrvid": Source(sentences.read_msrvid, *_STS_BENCHMARK),
    "onwn1": Source(
        sentences.read_sts, "sts2012/STS.input.surprise.OnWN.txt", "sts2012/STS.gs.surprise.OnWN.txt"
    ),
    "onwn2": Source(sentences.read_sts, "sts2013/STS.input.OnWN.txt", "sts2013/STS.gs.OnWN.txt"),
    "sst": Source(
        sentences.read_sentiment, *(f"sst/stsa.binary.{split}" for split in ("train", "dev", "test"))
    ),
    "stsb": Source(sentences.read_sts_benchmark, *_STS_BENCHMARK[1:]),
}


def fetch_benchmarks(names: Iterable[str]) -> Benchmarks:
    """A benchmark that cannot be reached is not run; a wrong checksum is an error."""
    sources = {name: SOURCES[name] for name in names}
    fetched = fetch_files({file for source in sources.values() for file in source.files})
    benchmarks = Benchmarks({}, {})
    for name, source in sources.items():
        outcomes = [fetched[file] for file in source.files]
        if failure := next((outcome for outcome in outcomes if isinstance(outcome, UnreachableError)), None):
            print(f"{name} is not run: {failure}", file=sys.stderr)
            # A network's message varies from run to run. Stored, it would make later stages run again.
            benchmarks.not_run[name] = f"{failure.place} could not be reached"
        else:
            benchmarks.items[name] = source.load([path for path in outcomes if isinstance(path, Path)])
    return benchmarks


def fetch_files(names: set[str]) -> dict[str, Path | UnreachableError]:
    """Side by side, so that a silent network costs one timeout. One wheel's files go in turn, to share it."""
    groups = defaultdict(list)
    for entry in (catalogue.entries()[name] for name in sorted(names)):
        groups[entry.wheel or entry.name].append(entry)
    with ThreadPoolExecutor(max(len(groups), 1)) as pool:
        return {
            name: outcome
            for group in pool.map(_fetch_each, groups.values())
            for name, outcome in group.items()
        }


def _fetch_each(entries: Sequence[catalogue.Entry]) -> dict[str, Path | UnreachableError]:
    outcomes: dict[str, Path | UnreachableError] = {}
    for entry in entries:
        try:
            outcomes[entry.name] = catalogue.fetch(entry)
        except UnreachableError as error:
            outcomes[entry.name] = error
    return outcomes
