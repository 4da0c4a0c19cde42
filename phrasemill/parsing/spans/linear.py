"""A linear layer in 8-bit integers. Each input row has its own scale, so no row affects another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.parsing.spans.tiles import COLUMNS, DEPTH, LARGEST_WEIGHT, ROWS, fill_tile
from phrasemill.runtime.compiled import compiled_exactly

Floats = NDArray[np.float32]

ZERO = 128
"""The byte that stands for an input of 0."""
_LARGEST_INPUT = np.float32(127)
_TINY = np.float32(1e-20)
_CACHE_LINE = 64


class Linear(NamedTuple):
    """Its outputs are padded with zeros to a multiple of COLUMNS."""

    weights: NDArray[np.int8]
    offsets: NDArray[np.int32]
    scales: Floats
    biases: Floats


def quantized_layer(weights: Floats, biases: Floats) -> Linear:
    """`weights` is [outputs, inputs], as in PyTorch."""
    padding = (0, -len(weights) % COLUMNS)
    weights = np.pad(weights, (padding, (0, -weights.shape[1] % DEPTH)))
    scales = np.maximum(np.abs(weights).max(axis=1), _TINY) / np.float32(LARGEST_WEIGHT)
    whole = np.rint(weights / scales[:, None]).astype(np.int8)
    panels = whole.reshape(len(whole) // COLUMNS, COLUMNS, -1, DEPTH).swapaxes(1, 2)
    # A vector that straddles two cache lines costs twice as much to load.
    spare = np.empty(whole.size + _CACHE_LINE, np.int8)
    aligned = spare[-spare.ctypes.data % _CACHE_LINE :][: whole.size].reshape(panels.shape)
    aligned[:] = panels
    return Linear(aligned, -ZERO * whole.sum(axis=1, dtype=np.int32), scales, np.pad(biases, padding))


@compiled_exactly
def quantized_rows(rows: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """Bytes, padded to a multiple of DEPTH, and for each row the value of one step from ZERO."""
    count, width = rows.shape
    whole = np.zeros((count, width + -width % DEPTH), np.uint8)
    scales = np.empty(count, np.float32)
    # Without their signs, floats are ordered as their bits are, and only that maximum is vectorised.
    bits, peaks = rows.view(np.int32), scales.view(np.int32)
    for row in range(count):
        peak = np.int32(0)
        for place in range(width):
            peak = max(peak, np.int32(bits[row, place] & 0x7FFFFFFF))
        peaks[row] = peak
    for row in range(count):
        scales[row] = max(scales[row], _TINY) / _LARGEST_INPUT
        steps = np.float32(1) / scales[row]
        for place in range(width):
            whole[row, place] = np.int32(rows[row, place] * steps + np.float32(ZERO + 0.5))
    return whole, scales


@compiled_exactly
def apply_layer(layer: Linear, rows: Floats) -> Floats:
    """`rows` is contiguous."""
    whole, scales = quantized_rows(rows)
    outputs = np.empty((len(rows), len(layer.scales)), np.float32)
    for column in range(0, outputs.shape[1], COLUMNS):
        for row in range(0, len(rows), ROWS):
            fill_tile(  # type: ignore[call-arg]
                whole, scales, layer.weights, layer.offsets, layer.scales, layer.biases, outputs, row, column
            )
    return outputs
