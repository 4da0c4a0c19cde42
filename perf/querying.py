"""Encoding, search and loading, each beside gensim doing the same with the same vectors."""

import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from gensim.models import KeyedVectors

import phrasemill
from perf.harness import Bench, Figure, cpu_seconds
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.inventory import as_written
from phrasemill.text import tokenizer
from phrasemill.workspace import layout

PHRASES = 50_000
PHRASE_TOKENS = range(2, 5)
QUERIES = 100
ROUNDS = 7


def measure(bench: Bench) -> list[Figure]:
    phrases = list(islice(_distinct_noun_phrases(bench.workspace / layout.PARSED), PHRASES))
    additive, fct = (bench.workspace / layout.WEIGHTS / name for name in ("skipgram", "fct-lm"))
    return [
        _encoding("additive", additive, phrases, at_least=3),
        _encoding("FCT", fct, phrases, at_least=1),
        _search(additive),
        _loading(additive, bench.scratch),
    ]


def _distinct_noun_phrases(parsed: Path) -> Iterator[str]:
    seen = set()
    for table in open_dataset(parsed, schemas.PARSED).tables(["tokens", "constituents"]):
        for sentence in table.to_pylist():
            for node in sentence["constituents"]:
                if node["label"] == "NP" and node["end"] - node["start"] in PHRASE_TOKENS:
                    text = as_written(" ".join(sentence["tokens"][node["start"] : node["end"]]))
                    if text not in seen:
                        seen.add(text)
                        yield text


def _keyed_vectors(model: phrasemill.Model) -> KeyedVectors:
    peer = KeyedVectors(model.dimension)
    peer.add_vectors(list(model.vocabulary.words), model.word_vectors.copy())
    return peer


def _in_turn(ours: Callable[[], float], theirs: Callable[[], float]) -> tuple[float, float]:
    """Each one's best time. They alternate, so that a change in the machine's load touches both."""
    times = [(ours(), theirs()) for _ in range(ROUNDS)]
    return min(time for time, _ in times), min(time for _, time in times)


def _encoding(title: str, folder: Path, phrases: list[str], at_least: float) -> Figure:
    peer = _keyed_vectors(phrasemill.load(folder))

    def ours() -> float:
        # Each round starts cold: neither the model nor the tokenizer has met the phrases' words.
        tokenizer._split_cached.cache_clear()
        return cpu_seconds(partial(phrasemill.load(folder).encode, phrases))

    def loop() -> object:
        # gensim at its fastest: it neither tokenises nor normalises.
        return [peer.get_mean_vector(text.lower().split(), pre_normalize=False) for text in phrases]

    our_time, their_time = _in_turn(ours, partial(cpu_seconds, loop))
    details: dict[str, float | str] = {
        "phrases": len(phrases),
        "phrases a second": len(phrases) / our_time,
        "gensim's phrases a second": len(phrases) / their_time,
    }
    name = f"{title} encode, speed over gensim's get_mean_vector loop"
    return Figure(name, their_time / our_time, at_least=at_least, details=details)


def _search(folder: Path) -> Figure:
    model = phrasemill.load(folder)
    peer = _keyed_vectors(model)
    words = [word for word in model.vocabulary.words if word.isalpha()]
    queries = words[:: max(len(words) // QUERIES, 1)][:QUERIES]

    def timed(search: Callable[[str], object]) -> float:
        search(queries[0])  # Both prepare their vectors on the first call.
        return cpu_seconds(lambda: [*map(search, queries)]) / len(queries)

    our_time, their_time = _in_turn(partial(timed, model.most_similar), partial(timed, peer.most_similar))
    details: dict[str, float | str] = {
        "words": len(model.vocabulary),
        "milliseconds a query": 1000 * our_time,
        "gensim's milliseconds a query": 1000 * their_time,
    }
    return Figure("most_similar, speed over gensim's", their_time / our_time, at_least=1, details=details)


def _loading(folder: Path, scratch: Path) -> Figure:
    # gensim's own format, mapped, is its fastest way to load.
    saved = scratch / "querying.kv"
    _keyed_vectors(phrasemill.load(folder)).save(str(saved), separately=["vectors"])
    ours = f"import phrasemill; phrasemill.load({str(folder)!r}, mmap=True).encode('the')"
    theirs = f"from gensim.models import KeyedVectors; KeyedVectors.load({str(saved)!r}, mmap='r')['the']"
    our_time, their_time = _in_turn(partial(_process_seconds, ours), partial(_process_seconds, theirs))
    details: dict[str, float | str] = {"seconds": our_time, "gensim's seconds": their_time}
    return Figure("import and load, time over gensim's", our_time / their_time, at_most=0.5, details=details)


def _process_seconds(program: str) -> float:
    """The CPU time of a new interpreter that runs `program`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
