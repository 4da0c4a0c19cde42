"""A model's words and phrases in other tools' formats."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from phrasemill.model.model import Model, encode_listed
from phrasemill.model.search import Among, Index, scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.model.variants import is_content, repeats
from phrasemill.model.vector_files import parquet_rows
from phrasemill.storage.files import publishing

_UNSAFE_IN_KEY = re.compile(r"%(?=[0-9A-Fa-f]{2})|[^\S ]|[\x00-\x1f\x7f]")
_SOLR_SPECIAL = re.compile(r"[\\,=#]")
_OPEN_CLASS_TAGS = ("NN", "JJ", "VB", "RB", "FW")
_AUXILIARIES = re.compile(r"be|am|is|are|was|were|been|being|ha(?:ve|s|d)|d(?:o|oes|id)|not|n't|'\w+")
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Entries:
    """Words, then phrases."""

    texts: list[str]
    keys: list[str]  # lower-cased tokens, joined by spaces
    counts: list[int]
    tags: list[str | None]  # None for phrases
    associations: list[float | None]  # None for words
    vectors: Floats


def list_entries(model: Model, among: Among = "all", min_count: int = 0) -> Entries:
    vocabulary, inventory = model.vocabulary, model.inventory
    listed = model.listed_rows
    words = listed[vocabulary.counts[listed] >= min_count].tolist() if among != "phrases" else []
    phrases = [row for row, count in enumerate(inventory.counts) if count >= min_count and among != "words"]
    word_texts, phrase_keys = (
        [vocabulary.words[row] for row in words],
        [inventory.phrases[r] for r in phrases],
    )
    return Entries(
        texts=word_texts + [inventory.texts[row] for row in phrases],
        keys=[vocabulary.keys[row] for row in words] + phrase_keys,
        counts=vocabulary.counts[words].tolist() + [inventory.counts[row] for row in phrases],
        tags=[*(vocabulary.tags[row] for row in words), *[None] * len(phrases)],
        associations=[*[None] * len(words), *(inventory.associations[row] for row in phrases)],
        vectors=np.concatenate([model.word_vectors[words], encode_listed(model, phrase_keys)]),
    )


def word2vec_keys(texts: Sequence[str]) -> list[str]:
    """Distinct keys without white space: `ice cream` is `ice_cream`, and a word so spelt `ice%5Fcream`."""
    safe = [_UNSAFE_IN_KEY.sub(lambda match: quote(match[0]), text) for text in texts]
    uses = Counter(text.replace(" ", "_") for text in safe)
    return [
        (text.replace("_", "%5F") if uses[text.replace(" ", "_")] > 1 else text).replace(" ", "_")
        for text in safe
    ]


def write_word2vec(path: Path, entries: Entries, *, binary: bool) -> int:
    count, dimension = entries.vectors.shape
    # Nine digits give back the very same float32.
    numbers = b" ".join([b"%.9g"] * dimension)
    with publishing(path) as partial, partial.open("wb") as stream:
        stream.write(b"%d %d\n" % (count, dimension))
        for key, vector in zip(word2vec_keys(entries.texts), entries.vectors, strict=True):
            values = vector.astype("<f4").tobytes() if binary else numbers % tuple(vector.tolist())
            stream.write(key.encode() + b" " + values + b"\n")
    return len(entries.texts)


def write_parquet(path: Path, entries: Entries) -> int:
    columns = {"text": "string", "kind": "string", "count": "int64", "association": "float32"}
    kinds = ["phrase" if tag is None else "word" for tag in entries.tags]
    with parquet_rows(path, "entries", entries.vectors.shape[1], columns) as write:
        for start in range(0, len(kinds), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values = (entries.texts, kinds, entries.counts, entries.associations)
            write(entries.vectors[rows], [column[rows] for column in values])
    return len(kinds)


def write_synonyms(path: Path, entries: Entries, threshold: float, count: int, overlap: int) -> int:
    """Solr's format, which Elasticsearch and OpenSearch read too. Returns the number of rules."""
    rules = 0
    with publishing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        stream.write(
            f"# Written by phrasemill: up to {count} neighbours with a cosine of {threshold} or more\n"
        )
        for term, neighbours in _synonyms(entries, threshold, count, overlap):
            # One-way rules: with `a, b, c`, two neighbours of a term would become synonyms of each other.
            escaped = [_SOLR_SPECIAL.sub(r"\\\g<0>", " ".join(text.split())) for text in (term, *neighbours)]
            stream.write(f"{escaped[0]} => {', '.join(escaped)}\n")
            rules += 1
    return rules


def _synonyms(
    entries: Entries, threshold: float, count: int, overlap: int
) -> Iterator[tuple[str, list[str]]]:
    rows = [row for row, key in enumerate(entries.keys) if _is_search_term(key, entries.tags[row])]
    texts, keys = [entries.texts[row] for row in rows], [entries.keys[row] for row in rows]
    index = Index(texts, keys, scale_to_unit(entries.vectors[rows]))
    for text, key, scores in zip(texts, keys, score_rows(index.vectors, index.vectors), strict=True):
        if neighbours := index.best(scores, count, threshold, repeats(key.split(" "), overlap)):
            yield text, [neighbour.text for neighbour in neighbours]


def _is_search_term(key: str, tag: str | None) -> bool:
    """Not numbers and function words, whose neighbours are never synonyms, nor punctuation, which Lucene
    refuses in a rule."""
    is_open_class = not tag or tag.startswith(_OPEN_CLASS_TAGS)
    return (
        is_open_class and is_content(key) and any(map(str.isalpha, key)) and not _AUXILIARIES.fullmatch(key)
    )
