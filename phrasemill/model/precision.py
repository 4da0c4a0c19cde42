"""A model's large tables, stored in fewer bits. They are float32 again once they are read."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from phrasemill.errors import PhrasemillError
from phrasemill.model.tensors import Floats, Tensors

Precision = Literal["float32", "float16", "int8"]

NARROW_VERSION = 2
"""The oldest model format that has such tables."""
_TABLES = ("input", "spelling_vectors", "feature_weights")
_SCALES = "{}_scales"


def narrow_table(table: Floats, precision: Precision) -> tuple[NDArray[Any], Floats | None]:
    """With int8, also each row's scale: one for all would round the short rows of common words to zero."""
    if precision != "int8":
        with np.errstate(over="ignore"):
            narrow = table.astype(precision, copy=False)
        if np.isinf(narrow).any():
            raise PhrasemillError(
                "--precision", f"the model has values too large for {precision}", "use int8"
            )
        return narrow, None
    scales = np.abs(table).max(axis=1) / np.float32(127)
    return np.rint(table / np.where(scales > 0, scales, 1)[:, None]).astype(np.int8), scales


def narrowed(tensors: Tensors, precision: Precision) -> Tensors:
    stored = dict(tensors)
    for name in tensors.keys() & _TABLES:
        stored[name], scales = narrow_table(tensors[name], precision)
        if scales is not None:
            stored[_SCALES.format(name)] = scales
    return stored


def widened(stored: Tensors) -> Tensors:
    tensors = dict(stored)
    for name in stored.keys() & _TABLES:
        if stored[name].dtype in (np.float16, np.int8):
            table = tensors[name] = stored[name].astype(np.float32)
            if stored[name].dtype == np.int8:
                table *= tensors.pop(_SCALES.format(name)).reshape(len(table), 1)
            table.flags.writeable = False
    return tensors
