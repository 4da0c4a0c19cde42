"""A query of 100,000 documents, beside bm25s on its own and one matrix product.

`python -m perf.searching MODEL` does the same with that model, and records nothing.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import bm25s
import numpy as np
import Stemmer

import phrasemill
from perf.harness import Bench, Figure, cpu_seconds
from phrasemill.cli.read import corpus_settings, read_documents
from phrasemill.pipeline.readers.records import Tally
from phrasemill.runtime import environment
from phrasemill.search.indexing import update_index
from phrasemill.search.store import INDEX_FILE, read_index
from phrasemill.workspace import layout

DOCUMENTS = 100_000
DOCUMENT_WORDS = 50
QUERIES = 60
QUERY_WORDS = range(2, 12)
ROUNDS = 3


def measure(bench: Bench, model: Path | None = None) -> list[Figure]:
    model, folder = model or bench.workspace / layout.WEIGHTS / "fct-lm", bench.scratch / "searching.index"
    texts = list(islice(passages(bench.data / "corpus"), DOCUMENTS + QUERIES))
    texts, unseen = texts[:DOCUMENTS], texts[DOCUMENTS:]
    queries = [
        " ".join(text.split()[: QUERY_WORDS[row % len(QUERY_WORDS)]]) for row, text in enumerate(unseen)
    ]
    documents = [(str(row), text) for row, text in enumerate(texts)]
    building = cpu_seconds(partial(update_index, folder, model, documents, rebuild=True))
    opening = cpu_seconds(partial(phrasemill.open_index, folder))
    index, vectors = phrasemill.open_index(folder), read_index(folder).vectors
    vector = np.ones(len(vectors), np.float32)
    searches = (index.search, _library_search(texts), lambda _: vector @ vectors)
    # They alternate, so that a change in the machine's load touches all three.
    rounds = [[_seconds_a_query(search, queries) for search in searches] for _ in range(ROUNDS)]
    ours, bm25, product = np.min(rounds, axis=0).tolist()
    details: dict[str, float | str] = {
        "documents": len(index),
        "dimension": len(vectors),
        "milliseconds a query": 1000 * ours,
        "bm25s's milliseconds": 1000 * bm25,
        "the product's milliseconds": 1000 * product,
        "seconds to build": building,
        "seconds to open": opening,
        "megabytes": (folder / INDEX_FILE).stat().st_size / 1e6,
    }
    name = "search, time over twice BM25's plus a matrix product"
    return [Figure(name, ours / (2 * bm25 + product), at_most=1, details=details)]


def passages(corpus: Path) -> Iterator[str]:
    for document in read_documents(corpus_settings([str(corpus / "*.jsonl*")], []), Tally()):
        words = document.text.split()
        for end in range(DOCUMENT_WORDS, len(words) + 1, DOCUMENT_WORDS):
            yield " ".join(words[end - DOCUMENT_WORDS : end])


def _library_search(texts: list[str]) -> Callable[[str], object]:
    """As the library's own guide has it."""
    tokenize = partial(
        bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
    )
    retriever = bm25s.BM25()
    retriever.index(tokenize(texts), show_progress=False)
    return lambda query: retriever.retrieve(tokenize(query), k=10, show_progress=False)


def _seconds_a_query(search: Callable[[str], object], queries: list[str]) -> float:
    return cpu_seconds(lambda: [*map(search, queries)]) / len(queries)


if __name__ == "__main__":
    if not (data := environment.data_mirror()):
        sys.exit("error: PHRASEMILL_DATA is not set; docs/performance.md says what it must hold")
    with TemporaryDirectory() as own:
        print(*measure(Bench(data, Path(own), Path(own)), Path(sys.argv[1])), sep="\n")
