"""Stretches of a flat array as the rows of one tensor."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.text.features import Integers

PADDING = -1


def padded(values: NDArray[Any], ranges: Integers) -> Tensor:
    """[len(ranges), longest, ...]: `values[start:end]` for each (start, end), then PADDING."""
    places = ranges[:, :1] + np.arange(np.diff(ranges).max())
    rows = values.take(places, axis=0, mode="clip").astype(np.int64)
    rows[places >= ranges[:, 1:]] = PADDING
    return torch.from_numpy(rows)


def ranges_of(offsets: Integers) -> Integers:
    return np.stack([offsets[:-1], offsets[1:]], axis=1)
