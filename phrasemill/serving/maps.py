"""A few vectors as points in a plane."""

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.tensors import Floats

_STEPS = 60


def plane_positions(vectors: Floats) -> NDArray[np.float64]:
    """[rows, 2], with the first at the origin and distances near 1 - cosine. Rows must have length 1.

    The two principal axes alone pile most neighbours on one spot, so SMACOF goes on from there.
    """
    rows = vectors.astype(np.float64)
    wanted, centred = np.maximum(1 - rows @ rows.T, 0), rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(centred @ centred.T)
    points = np.zeros((len(rows), 2))
    points[:, : len(rows)] = (axes * np.sqrt(np.abs(variances)))[:, ::-1][:, :2]
    for _ in range(_STEPS):
        offsets = points[:, None] - points  # [rows, rows, 2]
        ratios = wanted / np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        points = (ratios[..., None] * offsets).mean(axis=1)
    positions: NDArray[np.float64] = points - points[0]
    return positions
