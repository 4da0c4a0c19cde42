"""Step 1: each row starts as a direction, at a length that falls with its use (Arora et al. 2017)."""

import zlib
from collections.abc import Sequence

import numpy as np

from phrasemill.model.search import unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.training.domain.table import Integers

_SIF = 0.001


def random_directions(pieces: Sequence[str], dimension: int, seed: int) -> Floats:
    """A piece's direction depends on no other piece, so it is the same next week."""
    generators = (np.random.default_rng([seed, zlib.crc32(piece.encode())]) for piece in pieces)
    directions = [rng.standard_normal(dimension, np.float32) for rng in generators]
    return np.array(directions, np.float32).reshape(len(pieces), dimension)


def start_rows(directions: Floats, uses: Integers) -> Floats:
    weights = _SIF / (_SIF + uses / uses.sum())
    rows: Floats = unit_rows(directions) * weights[:, None].astype(np.float32)
    return rows
