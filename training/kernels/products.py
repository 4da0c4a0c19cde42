"""Small matrix products between gathered rows, in tiles that stay in registers.

Gathered rows are padded with zero rows to a multiple of TILE.
"""

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.simd import LANES, load, prefetch, splat, splat_at, store, store_totals

Floats = NDArray[np.float32]
TILE = 4
# Sixteen sums need the 32 registers of AVX-512. With 16 they spill, which halves the speed.
_LEFTS_AT_ONCE = TILE if LANES == 16 else 2


@compiled
def aligned_zeros(rows: int, width: int) -> Floats:
    """A vector that straddles two cache lines costs twice as much to load."""
    spare = np.zeros(rows * width + 16, np.float32)
    skipped = (64 - spare.ctypes.data % 64) % 64 // 4
    return spare[int(skipped) : int(skipped) + rows * width].reshape(rows, width)


@compiled
def gather(table: Floats, rows: NDArray[np.int32], gathered: Floats) -> None:
    width, stride = table.shape[1], gathered.shape[1]
    for place in range(-(-len(rows) // TILE) * TILE):
        row = rows[place] if place < len(rows) else -1
        for lane in range(0, width, LANES):
            store(gathered, place * stride + lane, load(table, row * width + lane) if row >= 0 else splat(0))


@compiled
def dot_products(left: Floats, lefts: int, right: Floats, rights: int, width: int, products: Floats) -> None:
    """products[i, j] = left[i] . right[j]"""
    stride, columns = left.shape[1], products.shape[1]
    for j in range(0, rights, TILE):
        for i in range(0, -(-lefts // TILE) * TILE, _LEFTS_AT_ONCE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = splat(0)
            for step in range(width // LANES):
                at = j * stride + step * LANES
                r0, r1 = load(right, at), load(right, at + stride)
                r2, r3 = load(right, at + 2 * stride), load(right, at + 3 * stride)
                at = i * stride + step * LANES
                x = load(left, at)
                a0, a1, a2, a3 = a0 + x * r0, a1 + x * r1, a2 + x * r2, a3 + x * r3
                x = load(left, at + stride)
                b0, b1, b2, b3 = b0 + x * r0, b1 + x * r1, b2 + x * r2, b3 + x * r3
                if _LEFTS_AT_ONCE == TILE:
                    x = load(left, at + 2 * stride)
                    c0, c1, c2, c3 = c0 + x * r0, c1 + x * r1, c2 + x * r2, c3 + x * r3
                    x = load(left, at + 3 * stride)
                    d0, d1, d2, d3 = d0 + x * r0, d1 + x * r1, d2 + x * r2, d3 + x * r3
            store_totals(products, i * columns + j, a0, a1, a2, a3)
            store_totals(products, (i + 1) * columns + j, b0, b1, b2, b3)
            if _LEFTS_AT_ONCE == TILE:
                store_totals(products, (i + 2) * columns + j, c0, c1, c2, c3)
                store_totals(products, (i + 3) * columns + j, d0, d1, d2, d3)


@compiled
def add_products(
    table: Floats,
    rows: NDArray[np.int32],
    rates: Floats,
    weights: Floats,
    strides: tuple[int, int],
    gathered: Floats,
    count: int,
    upcoming: NDArray[np.int32],
) -> None:
    """table[rows[i]] += rates[i] * sum over j of weights[i * strides[0] + j * strides[1]] * gathered[j]

    The `upcoming` rows are fetched meanwhile, a little at a time, so that the next block finds them cached.
    """
    width, stride = table.shape[1], gathered.shape[1]
    down, across = strides
    share = -(-len(upcoming) * TILE // max(len(rows), 1))
    for lane in range(0, width, 2 * LANES):
        for i in range(0, len(rows), TILE):
            for ahead in range(i // TILE * share, min((i // TILE + 1) * share, len(upcoming))):
                prefetch(table, upcoming[ahead] * width + lane)
                prefetch(table, upcoming[ahead] * width + lane + LANES)
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for j in range(count):
                low, high = load(gathered, j * stride + lane), load(gathered, j * stride + lane + LANES)
                at = i * down + j * across
                a, b = splat_at(weights, at), splat_at(weights, at + down)
                c, d = splat_at(weights, at + 2 * down), splat_at(weights, at + 3 * down)
                a0, a1, b0, b1 = a0 + a * low, a1 + a * high, b0 + b * low, b1 + b * high
                c0, c1, d0, d1 = c0 + c * low, c1 + c * high, d0 + d * low, d1 + d * high
            for offset in range(min(TILE, len(rows) - i)):
                if rows[i + offset] >= 0:
                    at, scale = rows[i + offset] * width + lane, splat_at(rates, i + offset)
                    store(table, at, load(table, at) + scale * a0)
                    store(table, at + LANES, load(table, at + LANES) + scale * a1)
                a0, a1, b0, b1, c0, c1 = b0, b1, c0, c1, d0, d1
