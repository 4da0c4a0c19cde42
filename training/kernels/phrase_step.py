"""SGD on one phrase after another, compiled for the CPU.

With δ = [is the true word] − softmax(e_p · u) and g = Σ δ u over all of a phrase's contexts:
u += η δ e_p,  e_i += η g ⊙ λ_i,  and the bias and each active α += η g ⊙ e_i.
Under the hierarchical softmax, the u are the nodes on a context word's path and δ = label − σ(e_p · u).
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled, compiled_in_order
from phrasemill.training.batches.phrases import PhraseBatch
from phrasemill.training.kernels.composing import Codes, clear_row, compose_weighted, update_weighted
from phrasemill.training.kernels.products import Floats, aligned_zeros
from phrasemill.training.kernels.simd import LANES, load, prefetch, splat, store, total

_ROWS_AHEAD = 4
_NO_LABELS = np.empty(0, np.float32)


@compiled
def score_rows(outputs: Floats, rows: NDArray[np.int32], vector: Floats, scores: Floats) -> None:
    width = outputs.shape[1]
    for place, row in enumerate(rows):
        ahead = rows[min(place + _ROWS_AHEAD, len(rows) - 1)]
        low = high = splat(0)
        for lane in range(0, width, 2 * LANES):
            prefetch(outputs, ahead * width + lane)
            prefetch(outputs, ahead * width + lane + LANES)
            low += load(outputs, row * width + lane) * load(vector, lane)
            high += load(outputs, row * width + lane + LANES) * load(vector, lane + LANES)
        scores[place] = total(low + high)


@compiled_in_order
def softmax_errors(scores: Floats, contexts: int, choices: int) -> float:
    """Turn each context's scores into δ, and give the loss."""
    loss = 0.0
    for first in range(0, contexts * choices, choices):
        true = highest = scores[first]
        for place in range(first, first + choices):
            highest = max(highest, scores[place])
        mass = np.float32(0)
        for place in range(first, first + choices):
            scores[place] = math.exp(scores[place] - highest)
            mass += scores[place]
        for place in range(first, first + choices):
            scores[place] = (place == first) - scores[place] / mass
        loss += math.log(mass) + highest - true
    return loss


@compiled_in_order
def logistic_errors(scores: Floats, labels: Floats) -> float:
    """Turn each label's score into δ, and give the loss."""
    loss = 0.0
    for place in range(len(labels)):
        score = scores[place]
        small = math.exp(-abs(score))
        loss += math.log(1 + small) + max(score, 0) - labels[place] * score
        scores[place] = labels[place] - (1 if score >= 0 else small) / (1 + small)
    return loss


@compiled
def _find_distinct(rows: Codes, slots: Codes, distinct: Codes) -> int:
    """Count and list the distinct `rows`, so that `distinct[slots[row]]` is `row`. Old slots do no harm."""
    count = 0
    for row in rows:
        if slots[row] >= count or distinct[slots[row]] != row:
            slots[row], distinct[count] = count, row
            count += 1
    return count


@compiled
def _update_outputs(
    outputs: Floats, rows: Codes, errors: Floats, rate: float, vector: Floats, g: Floats
) -> None:
    """g += δ u, then u += η δ e_p, for distinct rows."""
    width = outputs.shape[1]
    for place, row in enumerate(rows):
        error, step = splat(errors[place]), splat(rate * errors[place])
        for lane in range(0, width, LANES):
            output = load(outputs, row * width + lane)
            store(g, lane, load(g, lane) + error * output)
            store(outputs, row * width + lane, output + step * load(vector, lane))


@compiled
def _prefetch_rows(table: Floats, rows: Codes) -> None:
    width = table.shape[1]
    for row in rows:
        if row >= 0:
            for lane in range(0, width, LANES):
                prefetch(table, row * width + lane)


@compiled
def train_phrases(
    inputs: Floats,
    outputs: Floats,
    feature_weights: Floats,
    bias: Floats,
    tied_dimensions: int,
    words: NDArray[np.int32],
    features: NDArray[np.int32],
    word_offsets: NDArray[np.int64],
    all_rows: NDArray[np.int32],
    row_offsets: NDArray[np.int64],
    choices: int,
    labels: Floats,
    rate: float,
    weight_rate: float,
) -> tuple[float, int]:
    """The loss, and the number of steps that were finite.

    A phrase's rows of `outputs` form softmaxes of `choices` each or, if that is 0, have one of `labels` each.
    """
    width, longest, most_rows = inputs.shape[1], 0, 0
    for phrase in range(len(word_offsets) - 1):
        longest = max(longest, word_offsets[phrase + 1] - word_offsets[phrase])
        most_rows = max(most_rows, row_offsets[phrase + 1] - row_offsets[phrase])
    lambdas, vectors = aligned_zeros(longest, width), aligned_zeros(longest, width)
    phrase_vector, g = aligned_zeros(1, width), aligned_zeros(1, width)
    errors, total_loss = np.empty(most_rows, np.float32), 0.0
    slots, distinct = np.zeros(len(outputs), np.int32), np.empty(most_rows, np.int32)
    by_row = np.empty(most_rows, np.float32)  # for each distinct row: its score, and then its summed δ
    for phrase in range(len(word_offsets) - 1):
        first, end = word_offsets[phrase], word_offsets[phrase + 1]
        own, active = words[first:end], features[first:end]
        rows = all_rows[row_offsets[phrase] : row_offsets[phrase + 1]]
        # Contexts share noise words, or the upper nodes of their paths.
        count = _find_distinct(rows, slots, distinct)
        _prefetch_rows(outputs, distinct[: min(count, _ROWS_AHEAD)])
        clear_row(phrase_vector, 0)
        compose_weighted(inputs, feature_weights, bias, own, active, lambdas, vectors, phrase_vector)

        score_rows(outputs, distinct[:count], phrase_vector, by_row)
        # The next phrase's rows arrive while the errors are worked out.
        following = word_offsets[min(phrase + 2, len(word_offsets) - 1)]
        _prefetch_rows(inputs, words[end:following])
        for word in range(end, following):
            _prefetch_rows(feature_weights, features[word])
        for place, row in enumerate(rows):
            errors[place] = by_row[slots[row]]
        if choices:
            total_loss += softmax_errors(errors, len(rows) // choices, choices)
        else:
            total_loss += logistic_errors(errors, labels[row_offsets[phrase] : row_offsets[phrase + 1]])
        if not math.isfinite(total_loss):
            return math.nan, phrase
        by_row[:count] = 0
        for place, row in enumerate(rows):
            by_row[slots[row]] += errors[place]
        clear_row(g, 0)
        _update_outputs(outputs, distinct[:count], by_row, rate, phrase_vector, g)
        update_weighted(
            inputs,
            feature_weights,
            bias,
            tied_dimensions,
            own,
            active,
            lambdas,
            vectors,
            g,
            rate,
            weight_rate,
        )
    return total_loss, len(word_offsets) - 1


def train_contrastively(
    tables: Sequence[Floats], tied_dimensions: int, batch: PhraseBatch, rate: float, weight_rate: float
) -> tuple[float, int]:
    """NCE on a batch. `tables` are the input and output vectors, the feature weights and the bias."""
    inputs, outputs, weights, bias = tables
    phrases, choices = (batch.words, batch.features, batch.word_offsets), batch.candidates.shape[1]
    rows = batch.candidates.reshape(-1), batch.context_offsets * choices
    return train_phrases(
        inputs,
        outputs,
        weights,
        bias,
        tied_dimensions,
        *phrases,
        *rows,
        choices,
        _NO_LABELS,
        rate,
        weight_rate,
    )
