"""SGD on one example after another, compiled for the CPU.

A source e_p scores each candidate, s_k = e_p · u_k. NCE gives δ_k = [k is first] − softmax(s)_k, and the
logistic objective δ_k = label_k − σ(s_k + t). The gradient is Σ δ_k u_k at e_p and δ_k e_p at u_k, and
each passes to the item's words and weights.

`tables` are the word vectors, the composition's weights and FCT's bias. `phrases` are the words, each
word's rows of the weights, and the offsets. `method` is WEIGHTED, SCALED or, for the RNN, the dimension.
"""

import math

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.kernels.composing import Codes, add_row, clear_row, compose_weighted, update_weighted
from phrasemill.training.kernels.phrase_step import logistic_errors, score_rows, softmax_errors
from phrasemill.training.kernels.products import Floats, aligned_zeros
from phrasemill.training.kernels.simd import LANES, prefetch
from phrasemill.training.supervised.recursing import backpropagate, compose_recursively, update_recursive
from phrasemill.training.supervised.scaling import compose_scaled, update_scaled

WEIGHTED, SCALED = 0, -1  # FCT and Tree-FCT

Tables = tuple[Floats, Floats, Floats]
FlatPhrases = tuple[Codes, Codes, NDArray[np.int64]]


@compiled
def encode_items(
    tables: Tables,
    method: int,
    phrases: FlatPhrases,
    items: Codes,
    stride: int,
    kept: Floats,
    vectors: Floats,
    encoded: Floats,
) -> None:
    """Fill a row of `encoded` for each item. Item `k` leaves its workings from row `k * stride` on."""
    (inputs, weights, bias), (words, features, offsets) = tables, phrases
    for k in range(len(items)):
        clear_row(encoded, k)
        phrase = items[k] - len(inputs)
        if phrase >= 0:
            first, end, slot = offsets[phrase], offsets[phrase + 1], k * stride
            own, rows, out = words[first:end], features[first:end], encoded[k:]
            if method > 0:
                compose_recursively(inputs, weights, method, own, rows, kept[slot:], vectors[slot:], out)
            elif method == SCALED:
                compose_scaled(inputs, weights, own, rows, kept[slot:], vectors[slot:], out)
            else:
                compose_weighted(inputs, weights, bias, own, rows, kept[slot:], vectors[slot:], out)
        elif items[k] >= 0:
            add_row(encoded, k, 1.0, inputs, items[k])


@compiled
def train_pairs(
    tables: Tables,
    method: int,
    phrases: FlatPhrases,
    longest: int,
    examples: Codes,
    labels: Floats,
    offset: Floats,
    word_rate: float,
    weight_rate: float,
    offset_rate: float,
) -> tuple[float, int]:
    """The loss, and the number of steps that were finite. Empty `labels` mean NCE."""
    (inputs, weights, bias), (words, features, offsets) = tables, phrases
    width, count = inputs.shape[1], examples.shape[1]
    encoded, gradients = aligned_zeros(count, width), aligned_zeros(count, width)
    kept, vectors = aligned_zeros(count * longest, width), aligned_zeros(count * longest, width)
    deltas, pulls = aligned_zeros(count * longest, width), aligned_zeros(count * longest, width)
    candidates, errors, total_loss = np.empty(count - 1, np.int32), np.empty(count - 1, np.float32), 0.0
    for k in range(1, count):
        candidates[k - 1] = k
    for example in range(len(examples)):
        items = examples[example]
        for item in examples[min(example + 1, len(examples) - 1)]:
            for lane in range(0, width, LANES):
                prefetch(inputs, item * width + lane)
        encode_items(tables, method, phrases, items, longest, kept, vectors, encoded)
        score_rows(encoded, candidates, encoded, errors)
        if len(labels):
            for k in range(1, count):
                errors[k - 1] += offset[0]
            for k in range(1, count):
                if items[k] >= 0:
                    total_loss += logistic_errors(errors[k - 1 : k], labels[example, k - 1 : k])
                    offset[0] += offset_rate * errors[k - 1]
        else:
            total_loss += softmax_errors(errors, 1, count - 1)
        if not math.isfinite(total_loss):
            return math.nan, example

        clear_row(gradients, 0)
        for k in range(1, count):
            clear_row(gradients, k)
            add_row(gradients, 0, float(errors[k - 1]), encoded, k)
            add_row(gradients, k, float(errors[k - 1]), encoded, 0)
        # The RNN's gradients need its matrices as they were, so all come before any update.
        for k in range(count if method > 0 else 0):
            phrase = items[k] - len(inputs)
            if phrase >= 0:
                rows, slot = features[offsets[phrase] : offsets[phrase + 1]], k * longest
                backpropagate(weights, method, rows, kept[slot:], gradients[k:], deltas[slot:], pulls[slot:])
        for k in range(count):
            phrase = items[k] - len(inputs)
            if phrase >= 0:
                first, end, slot = offsets[phrase], offsets[phrase + 1], k * longest
                own, rows, held, seen = words[first:end], features[first:end], kept[slot:], vectors[slot:]
                if method > 0:
                    update_recursive(
                        inputs, weights, method, own, rows, held, seen, deltas[slot:], pulls[slot:],
                        word_rate, weight_rate,
                    )  # fmt: skip
                elif method == SCALED:
                    update_scaled(
                        inputs, weights, own, rows, held, seen, gradients[k:], word_rate, weight_rate
                    )
                else:
                    update_weighted(
                        inputs, weights, bias, 0, own, rows, held, seen, gradients[k:], word_rate, weight_rate
                    )
            elif word_rate and items[k] >= 0:
                add_row(inputs, items[k], word_rate, gradients, k)
    return total_loss, len(examples)
