"""A model's words and phrases in other tools' formats."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from phrasemill.model.model import Model, encode_listed
from phrasemill.model.search import Among
from phrasemill.model.tensors import Floats
from phrasemill.model.vector_files import parquet_rows
from phrasemill.storage.files import publishing

_UNSAFE_IN_KEY = re.compile(r"%(?=[0-9A-Fa-f]{2})|[^\S ]|[\x00-\x1f\x7f]")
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
