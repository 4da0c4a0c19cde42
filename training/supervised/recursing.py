"""The RNN's composition and its gradients for one phrase, compiled.

From the right, state i = tanh(W [word i; state i + 1] + c). A matrix is stored by input: a row for each
entry of the left child, then of the right, then c. `matrices[i, 0]` says which one joins word i.
"""

import math

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.composing import Codes, add_row, clear_row
from phrasemill.training.kernels.products import Floats
from phrasemill.training.kernels.simd import LANES, load, splat, store, total


@compiled
def compose_recursively(
    inputs: Floats,
    weights: Floats,
    dimension: int,
    words: Codes,
    matrices: Codes,
    states: Floats,
    vectors: Floats,
    phrase: Floats,
) -> None:
    """Add the first state to `phrase`, and keep the states and word vectors for the gradients."""
    width, last = inputs.shape[1], len(words) - 1
    for i in range(last + 1):
        clear_row(vectors, i)
        if words[i] >= 0:
            add_row(vectors, i, 1.0, inputs, words[i])
    clear_row(states, last)
    add_row(states, last, 1.0, vectors, last)
    for i in range(last - 1, -1, -1):
        left = matrices[i, 0] * (2 * dimension + 1) * width
        right = left + dimension * width
        for lane in range(0, width, LANES):
            store(states, i * width + lane, load(weights, right + dimension * width + lane))
        for j in range(dimension):
            word, rest = splat(vectors[i, j]), splat(states[i + 1, j])
            for lane in range(0, width, LANES):
                place = j * width + lane
                added = word * load(weights, left + place) + rest * load(weights, right + place)
                store(states, i * width + lane, load(states, i * width + lane) + added)
        for j in range(dimension):
            states[i, j] = math.tanh(states[i, j])
    add_row(phrase, 0, 1.0, states, 0)


@compiled
def backpropagate(
    weights: Floats, dimension: int, matrices: Codes, states: Floats, g: Floats, deltas: Floats, pulls: Floats
) -> None:
    """From g at the first state: `deltas` before each tanh, and `pulls` on each word vector."""
    width = weights.shape[1]
    clear_row(pulls, 0)
    add_row(pulls, 0, 1.0, g, 0)
    for i in range(len(matrices) - 1):
        for j in range(dimension):
            deltas[i, j] = pulls[i, j] * (1 - states[i, j] * states[i, j])
        left = matrices[i, 0] * (2 * dimension + 1) * width
        right = left + dimension * width
        for j in range(dimension):
            to_word = to_rest = splat(0)
            for lane in range(0, width, LANES):
                delta = load(deltas, i * width + lane)
                to_word += delta * load(weights, left + j * width + lane)
                to_rest += delta * load(weights, right + j * width + lane)
            pulls[i, j], pulls[i + 1, j] = total(to_word), total(to_rest)


@compiled
def update_recursive(
    inputs: Floats,
    weights: Floats,
    dimension: int,
    words: Codes,
    matrices: Codes,
    states: Floats,
    vectors: Floats,
    deltas: Floats,
    pulls: Floats,
    word_rate: float,
    weight_rate: float,
) -> None:
    width = weights.shape[1]
    for i in range(len(words)):
        if word_rate and words[i] >= 0:
            add_row(inputs, words[i], word_rate, pulls, i)
    for i in range(len(words) - 1):
        first = matrices[i, 0] * (2 * dimension + 1)
        for j in range(dimension):
            word, rest = splat(weight_rate * vectors[i, j]), splat(weight_rate * states[i + 1, j])
            left, right = (first + j) * width, (first + dimension + j) * width
            for lane in range(0, width, LANES):
                delta = load(deltas, i * width + lane)
                store(weights, left + lane, load(weights, left + lane) + word * delta)
                store(weights, right + lane, load(weights, right + lane) + rest * delta)
        add_row(weights, first + 2 * dimension, weight_rate, deltas, i)
