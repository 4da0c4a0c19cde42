"""Reading parsed shards as integer codes, in workers."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets.columns import word_keys
from phrasemill.datasets.holdout import is_held_out
from phrasemill.datasets.schemas import UNKNOWN
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.pipeline.transfers import SharedFile, SharedFolder
from phrasemill.text.vocabulary import Vocabulary


def read_training_rows(shard: SharedFile, columns: list[str], held_out: float) -> tuple[pa.Table, int]:
    """The sentences that are not held out, and the number that are."""
    table = shard.read_table(["doc_hash", *columns])
    excluded = is_held_out(table["doc_hash"].to_numpy(), held_out)
    return table.filter(pa.array(~excluded)), int(excluded.sum())


@lru_cache(maxsize=1)
def load_vocabulary(folder: SharedFolder) -> Vocabulary:
    """Once for each process, because Dask sets a DoFn up again for every partition."""
    return read_vocabulary(folder.local_path())


def word_codes(tokens: pa.Array, vocabulary: Vocabulary) -> NDArray[np.int32]:
    index = vocabulary.index
    keys = word_keys(tokens)
    codes = np.array([index.get(word, UNKNOWN) for word in keys.dictionary.to_pylist()], np.int32)
    return codes.take(np.asarray(keys.indices))
