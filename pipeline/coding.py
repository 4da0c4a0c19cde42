"""Reading parsed shards as integer codes, in workers."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets.columns import word_keys
from phrasemill.datasets.holdout import is_held_out
from phrasemill.datasets.manifests import MANIFEST, read_table
from phrasemill.datasets.schemas import UNKNOWN
from phrasemill.datasets.vocabulary_store import read_vocabulary


def read_training_rows(path: Path, columns: list[str], held_out: float) -> tuple[pa.Table, int]:
    """The sentences that are not held out, and the number that are."""
    table = read_table(path, ["doc_hash", *columns])
    excluded = is_held_out(table["doc_hash"].to_numpy(), held_out)
    return table.filter(pa.array(~excluded)), int(excluded.sum())


@lru_cache(maxsize=1)
def _index(vocabulary: Path, _modified: int) -> dict[str, int]:
    return read_vocabulary(vocabulary).index


def word_codes(tokens: pa.Array, vocabulary: Path) -> NDArray[np.int32]:
    index = _index(vocabulary, (vocabulary / MANIFEST).stat().st_mtime_ns)
    keys = word_keys(tokens)
    codes = np.array([index.get(word, UNKNOWN) for word in keys.dictionary.to_pylist()], np.int32)
    return codes.take(np.asarray(keys.indices))
