"""Encoding speed beside model2vec's, with a table as wide, on Wikipedia's sentences.

The time does not depend on the weights, so the benchmark fills tables for a real vocabulary at random.
`python -m perf.encoding MODEL...` measures trained models, and what a narrow table costs them in score.
"""

import json
import lzma
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from statistics import median
from typing import TypeVar, get_args

import numpy as np
from model2vec import StaticModel
from tokenizers import BertWordPieceTokenizer, Tokenizer

import phrasemill
from perf.harness import Bench, Figure, cpu_seconds
from phrasemill import Model
from phrasemill.model.folder import SavedModel
from phrasemill.model.kinds.pieces import Pieces
from phrasemill.model.kinds.tree_fct import TreeFct
from phrasemill.model.pieces import BASE_PIECES, CONTINUATION, split_words
from phrasemill.model.precision import Precision, narrowed, widened
from phrasemill.model.spelling import spelling_keys
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.runtime import environment
from phrasemill.text.features import TAGS
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.tree_features import TreeFeatures, frequency_bands
from phrasemill.text.vocabulary import Vocabulary

SENTENCES = 20_000
VOCABULARY_SENTENCES = 80_000  # about the quick start's 2M words
ROUNDS, NEW_ROUNDS = 15, 3
TASKS = ["men-dev", "stsb-dev"]
_TARGETS = {Pieces.kind: 0.9, TreeFct.kind: 0.25}
_SENTENCE_END = re.compile(r"(?<=[a-z)\d]{2}[.!?]) (?=[A-Z])")

T = TypeVar("T")


def measure(bench: Bench) -> list[Figure]:
    sentences = _sentences(bench.data)
    corpus = [*islice(sentences, VOCABULARY_SENTENCES)]
    pieces, texts = _pieces(corpus), _texts(sentences)
    return [
        figure
        for saved in (_domain(pieces), _tree_fct(corpus))
        for figure in speeds(Model(saved), pieces, texts)
    ]


def speeds(model: Model, pieces: list[str], texts: list[list[str]]) -> Iterator[Figure]:
    """model2vec has a plain BERT tokenizer over `pieces`, which is its fastest."""
    bert = BertWordPieceTokenizer(
        {piece: row for row, piece in enumerate([*dict.fromkeys([*pieces, "[CLS]", "[SEP]"])])}
    )
    peer = StaticModel(_table(bert.get_vocab_size(), model.dimension), Tokenizer.from_str(bert.to_str()))
    first, *others = texts
    model.encode(first), peer.encode(first)
    name = f"{model.name} encode, speed over model2vec's"
    yield _ratio(name, model.encode, peer.encode, [first] * ROUNDS, _TARGETS.get(model.kind))
    # What a model keeps from earlier calls helps less here.
    yield _ratio(f"{name}, on new text", model.encode, peer.encode, others, None)


def _ratio(
    name: str,
    ours: Callable[[list[str]], object],
    theirs: Callable[[list[str]], object],
    rounds: list[list[str]],
    at_least: float | None,
) -> Figure:
    """The two alternate, so that a change in the machine's load touches both."""
    times = [(cpu_seconds(partial(ours, texts)), cpu_seconds(partial(theirs, texts))) for texts in rounds]
    details: dict[str, float | str] = {
        "sentences a second": SENTENCES / median(own for own, _ in times),
        "model2vec's": SENTENCES / median(other for _, other in times),
    }
    return Figure(name, median(other / own for own, other in times), at_least, details=details)


def _sentences(data: Path) -> Iterator[str]:
    for path in sorted((data / "corpus").glob("enwiki*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for paragraph in chain.from_iterable(json.loads(line)["text"].splitlines() for line in lines):
                yield from filter(lambda text: text.count(" ") >= 4, _SENTENCE_END.split(paragraph))


def _texts(sentences: Iterator[str]) -> list[list[str]]:
    return [[*islice(sentences, SENTENCES)] for _ in range(1 + NEW_ROUNDS)]


def _table(rows: int, dimension: int) -> Floats:
    return np.random.default_rng(0).standard_normal((rows, dimension), np.float32)


def _commonest(items: Iterable[T], most: int) -> list[T]:
    return [item for item, _ in Counter(items).most_common(most)]


def _pieces(corpus: list[str]) -> list[str]:
    """About as many words, endings and characters as BERT's, which a teacher brings."""
    counts = Counter(chain.from_iterable(split_words(corpus)))
    words = [word for word, _ in counts.most_common(30_000)]
    endings = _commonest((CONTINUATION + word[-size:] for word in words for size in range(1, 5)), 6_000)
    letters = _commonest("".join(filterfalse(str.isascii, counts)), 1_000)
    spelling = [prefix + letter for letter in letters for prefix in ("", CONTINUATION)]
    return [*dict.fromkeys([*words, *endings, *spelling, *BASE_PIECES])]


def _domain(pieces: list[str]) -> SavedModel:
    vocabulary = Vocabulary(pieces, np.ones(len(pieces), np.int64), [""] * len(pieces))
    table = np.frombuffer(_table(len(pieces), 384).tobytes(), np.float32).reshape(
        -1, 384
    )  # as `load` gives it
    return SavedModel("domain", Pieces.kind, vocabulary, {"input": table}, {})


def _tree_fct(corpus: list[str]) -> SavedModel:
    counted = Counter(token.lower() for text in corpus for token in tokenize(text)).most_common()
    words, counts = zip(*((word, count) for word, count in counted if count >= 5), strict=True)
    random = np.random.default_rng(0)
    vocabulary = Vocabulary(words, np.array(counts), random.choice(TAGS, len(words)).tolist())
    clusters, bands = random.integers(0, 500, len(words), np.int32), frequency_bands(vocabulary.counts)
    keys = np.sort(_commonest(chain.from_iterable(map(spelling_keys, words)), 30_000))
    tensors: Tensors = {
        "input": _table(len(words), 300),
        "clusters": clusters,
        "cluster_count": np.array([500], np.int32),
        "frequency_bands": bands,
        "tree_weights": _table(1, TreeFeatures(clusters, bands, 500).count)[0] / 10,
        "spelling_keys": keys,
        "spelling_vectors": _table(len(keys), 300),
        "spelling_length": np.ones(1, np.float32),
    }
    return SavedModel("tree-fct", TreeFct.kind, vocabulary, tensors, {})


def precision_costs(model: Model, texts: list[str]) -> Iterator[str]:
    exact = model.encode(texts, normalize=True)
    for precision in get_args(Precision):
        stored = narrowed(model.saved.tensors, precision)
        narrow = Model(replace(model.saved, tensors=widened(stored)))
        cosines = (narrow.encode(texts, normalize=True) * exact).sum(axis=1)[exact.any(axis=1)]
        scores = ", ".join(
            f"{task} {score or 0:.2f}" for task, score in phrasemill.evaluate(narrow, TASKS).items()
        )
        size = sum(tensor.nbytes for tensor in stored.values()) / 1e6
        yield f"{model.name} as {precision}: {size:.0f} MB, lowest cosine {cosines.min():.5f}, {scores}"


def main(paths: list[str]) -> None:
    if not (data := environment.data_mirror()):
        sys.exit("error: PHRASEMILL_DATA is not set; docs/performance.md says what it must hold")
    sentences = _sentences(data)
    pieces, texts = _pieces([*islice(sentences, VOCABULARY_SENTENCES)]), _texts(sentences)
    for model in map(phrasemill.load, paths):
        for figure in speeds(
            model, [*model.vocabulary.words] if model.kind == Pieces.kind else pieces, texts
        ):
            print(f"{figure.name}: {figure.value:.2f}, {figure.details['sentences a second']:,.0f} a second")
        print(*precision_costs(model, texts[0][:2000]), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
