"""FCT's Eq. 1 and 2 and their gradients for one phrase, compiled. Every objective's step uses them."""

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, splat, store, total

Codes = NDArray[np.int32]


@compiled
def add_row(target: Floats, row: int, scale: float, source: Floats, source_row: int) -> None:
    width = target.shape[1]
    for lane in range(0, width, LANES):
        added = splat(scale) * load(source, source_row * width + lane)
        store(target, row * width + lane, load(target, row * width + lane) + added)


@compiled
def clear_row(target: Floats, row: int) -> None:
    width = target.shape[1]
    for lane in range(0, width, LANES):
        store(target, row * width + lane, splat(0))


@compiled
def compose_weighted(
    inputs: Floats,
    feature_weights: Floats,
    bias: Floats,
    words: Codes,
    features: Codes,
    lambdas: Floats,
    vectors: Floats,
    phrase: Floats,
) -> None:
    """Add e_p to `phrase`, and keep each word's λ and vector for `update_weighted`."""
    width = inputs.shape[1]
    for i in range(len(words)):
        if words[i] < 0:
            continue
        for lane in range(0, width, 2 * LANES):
            low, high = load(bias, lane), load(bias, lane + LANES)
            for template in range(features.shape[1]):
                feature = features[i, template]
                if feature >= 0:
                    low += load(feature_weights, feature * width + lane)
                    high += load(feature_weights, feature * width + lane + LANES)
            store(lambdas, i * width + lane, low)
            store(lambdas, i * width + lane + LANES, high)
        for lane in range(0, width, LANES):
            vector = load(inputs, words[i] * width + lane)
            store(vectors, i * width + lane, vector)
            store(phrase, lane, load(phrase, lane) + load(lambdas, i * width + lane) * vector)


@compiled
def update_weighted(
    inputs: Floats,
    feature_weights: Floats,
    bias: Floats,
    tied_dimensions: int,
    words: Codes,
    features: Codes,
    lambdas: Floats,
    vectors: Floats,
    g: Floats,
    word_rate: float,
    weight_rate: float,
) -> None:
    """With g the gradient at e_p: e_i += η g ⊙ λ_i, and the bias and each active α += η g ⊙ e_i.

    If `tied_dimensions` is not 0, that many entries of the bias are one number.
    """
    width = inputs.shape[1]
    for i in range(len(words)):
        if words[i] < 0:
            continue
        if word_rate:
            for lane in range(0, width, LANES):
                place = words[i] * width + lane
                pull = splat(word_rate) * load(g, lane) * load(lambdas, i * width + lane)
                store(inputs, place, load(inputs, place) + pull)
        if not weight_rate:
            continue
        summed = splat(0)
        for lane in range(0, width, 2 * LANES):
            low = splat(weight_rate) * load(g, lane) * load(vectors, i * width + lane)
            high = splat(weight_rate) * load(g, lane + LANES) * load(vectors, i * width + lane + LANES)
            summed += low + high
            if not tied_dimensions:
                store(bias, lane, load(bias, lane) + low)
                store(bias, lane + LANES, load(bias, lane + LANES) + high)
            for template in range(features.shape[1]):
                feature = features[i, template]
                if feature >= 0:
                    place = feature * width + lane
                    store(feature_weights, place, load(feature_weights, place) + low)
                    store(feature_weights, place + LANES, load(feature_weights, place + LANES) + high)
        for j in range(tied_dimensions):
            bias[0, j] += total(summed) / np.float32(tied_dimensions)
