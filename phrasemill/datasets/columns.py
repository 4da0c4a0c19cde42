"""Arrow list columns as flat values and offsets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def flat_values(column: pa.ChunkedArray) -> pa.Array:
    return pc.list_flatten(column).combine_chunks()


def list_offsets(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Row `i` has the flat values from `offsets[i]` up to `offsets[i + 1]`."""
    return np.concatenate([[0], np.cumsum(pc.list_value_length(column).to_numpy(), dtype=np.int64)])


def word_keys(tokens: pa.Array) -> pa.DictionaryArray:
    """Tokens lower-cased by Python, as queries are: Arrow's own rules differ for a few letters."""
    coded = tokens.dictionary_encode()
    lowered = pa.array([token.lower() for token in coded.dictionary.to_pylist()], pa.string())
    return pa.DictionaryArray.from_arrays(coded.indices, lowered)
