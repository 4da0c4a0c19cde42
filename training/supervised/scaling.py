"""Tree-FCT's composition and its gradient for one phrase, compiled.

e_p = Σ w_i e_i, where w is the softmax of the words' feature sums times the number of known words.
"""

import math

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.composing import Codes, add_row, clear_row
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, splat, total


@compiled
def compose_scaled(
    inputs: Floats,
    feature_weights: Floats,
    words: Codes,
    features: Codes,
    scales: Floats,
    vectors: Floats,
    phrase: Floats,
) -> None:
    """Add e_p to `phrase`, and keep each word's w (in column 0) and vector for `update_scaled`."""
    mass, known = 0.0, 0
    for i in range(len(words)):
        scales[i, 0] = 0
        if words[i] >= 0:
            scales[i, 0] = math.exp(feature_weights[features[i], 0].sum())
            mass, known = mass + scales[i, 0], known + 1
    for i in range(len(words)):
        if words[i] >= 0:
            scales[i, 0] *= known / mass
            clear_row(vectors, i)
            add_row(vectors, i, 1.0, inputs, words[i])
            add_row(phrase, 0, float(scales[i, 0]), vectors, i)


@compiled
def update_scaled(
    inputs: Floats,
    feature_weights: Floats,
    words: Codes,
    features: Codes,
    scales: Floats,
    vectors: Floats,
    g: Floats,
    word_rate: float,
    weight_rate: float,
) -> None:
    """With g the gradient at e_p: e_i += η w_i g, and each active θ += η w_i (g · e_i − g · e_p / n)."""
    width, mean, known = inputs.shape[1], 0.0, 0
    for i in range(len(words)):
        if words[i] >= 0:
            along = splat(0)
            for lane in range(0, width, LANES):
                along += load(g, lane) * load(vectors, i * width + lane)
            scales[i, 1] = total(along)
            mean, known = mean + scales[i, 0] * scales[i, 1], known + 1
    for i in range(len(words)):
        if words[i] >= 0:
            for feature in features[i]:
                feature_weights[feature, 0] += weight_rate * scales[i, 0] * (scales[i, 1] - mean / known)
            add_row(inputs, words[i], word_rate * scales[i, 0], g, 0)
