"""Work on a whole table a part at a time, so that no copy of it is made."""

import numpy as np

from phrasemill.model.tensors import Floats

_ROWS_AT_ONCE = 20_000


def row_parts(table: Floats) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(table), _ROWS_AT_ONCE)]


def second_moments(vectors: Floats, weights: Floats) -> Floats:
    """The weighted sum of each row's outer product with itself."""
    return np.asarray(sum((vectors[part].T * weights[part]) @ vectors[part] for part in row_parts(vectors)))
