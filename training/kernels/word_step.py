"""SGD on one block after another, compiled for the CPU.

With X the block's input vectors, C its output vectors and A the matrix that takes each node's mean:
S = A (X Cᵀ),  G = Aᵀ (Y − W ⊙ σ(S)),  X += η G C,  C += η Gᵀ X.  Y is each context's chance of being in the
node's window; W equals Y on contexts and spreads k ΣY over the negatives. For C-BOW, the G that moves X has
ones in place of A's shares, as in word2vec.
"""

import math

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.training.batches.blocks import CENTRE, CONTEXTS, NEGATIVES, NO_CENTRE, NODES, WORDS
from phrasemill.training.kernels.clipping import SLOTS, error_masses, to_rates
from phrasemill.training.kernels.mean_pooling import mean_errors
from phrasemill.training.kernels.negative_sampling import ERRORS, POSITIONS, SHARES
from phrasemill.training.kernels.neighbour_pooling import neighbour_errors
from phrasemill.training.kernels.products import (
    TILE,
    Floats,
    add_products,
    aligned_zeros,
    dot_products,
    gather,
)
from phrasemill.training.kernels.simd import LANES
from phrasemill.training.kernels.weighted_pooling import TreeWeightArrays, weighted_errors

_OUT_OF_REACH = 1e6
# Logarithms cost more than the step itself, so the reported loss comes from a sample of the blocks.
_LOSS_EVERY = 128


@compiled
def _output_rows(
    ranges: NDArray[np.int64], contexts: NDArray[np.int32], negatives: NDArray[np.int32]
) -> NDArray[np.int32]:
    own_contexts = contexts[ranges[CONTEXTS, 0] : ranges[CONTEXTS, 1]]
    return np.concatenate((own_contexts, negatives[ranges[NEGATIVES, 0] : ranges[NEGATIVES, 1]]))


@compiled
def train_blocks(
    inputs: Floats,
    outputs: Floats,
    words: NDArray[np.int32],
    contexts: NDArray[np.int32],
    positions: NDArray[np.int64],
    negatives: NDArray[np.int32],
    nodes: NDArray[np.int32],
    ranges: NDArray[np.int64],
    negatives_per_context: int,
    input_rate: float,
    output_rate: float,
    error_limit: float,
    tree: TreeWeightArrays | None,
) -> tuple[float, float, int]:
    """The sampled loss, the predictions that it sums over, and the number of steps that were finite."""
    sizes, width = ranges[:, :, 1] - ranges[:, :, 0], inputs.shape[1]
    most_words = int(sizes[:, WORDS].max()) + TILE
    most_columns = (int((sizes[:, CONTEXTS] + sizes[:, NEGATIVES]).max()) // LANES + 1) * LANES
    # An odd number of cache lines to a row spreads a column of rows over the whole cache.
    x, c = aligned_zeros(most_words, width + 16), aligned_zeros(most_columns, width + 16)
    scores, columns = aligned_zeros(most_words, most_columns), aligned_zeros(ERRORS + 1, most_columns)
    sums, changes = aligned_zeros(most_words, most_columns), aligned_zeros(most_words, most_columns)
    known, slots = np.zeros(most_words, np.int64), np.zeros(SLOTS, np.float32)
    input_rates, output_rates = np.zeros(most_words, np.float32), np.zeros(most_columns, np.float32)
    has_centres = len(nodes) > 0 and nodes[0, CENTRE] != NO_CENTRE
    errors, input_errors = (sums, changes) if has_centres else (scores, scores)

    total_loss = total_predictions = 0.0
    next_words = words[ranges[0, WORDS, 0] : ranges[0, WORDS, 1]]
    next_rows = _output_rows(ranges[0], contexts, negatives)
    for number in range(len(ranges)):
        own_words, rows, following = next_words, next_rows, min(number + 1, len(ranges) - 1)
        next_words = words[ranges[following, WORDS, 0] : ranges[following, WORDS, 1]]
        next_rows = _output_rows(ranges[following], contexts, negatives)
        context_count, share = sizes[number, CONTEXTS], negatives_per_context / sizes[number, NEGATIVES]
        for j in range(-(-len(rows) // LANES) * LANES):
            columns[POSITIONS, j] = _OUT_OF_REACH
            columns[SHARES, j] = share * (context_count <= j < len(rows))
        for j in range(context_count):
            columns[POSITIONS, j] = positions[ranges[number, CONTEXTS, 0] + j] - ranges[number, WORDS, 0]

        gather(inputs, own_words, x)
        gather(outputs, rows, c)
        dot_products(x, len(own_words), c, len(rows), width, scores)
        own_nodes, with_loss = (
            nodes[ranges[number, NODES, 0] : ranges[number, NODES, 1]],
            number % _LOSS_EVERY == 0 or not total_predictions,
        )
        if tree is not None:
            first = ranges[number, WORDS, 0]
            loss, predictions = weighted_errors(
                scores, own_words, first, own_nodes, columns, len(rows), changes, tree, with_loss
            )
        elif has_centres:
            loss, predictions = neighbour_errors(
                scores, len(own_words), own_nodes, columns, len(rows), errors, input_errors, with_loss
            )
        else:
            loss, predictions = mean_errors(
                scores, own_words, own_nodes, columns, len(rows), sums, changes, known, with_loss
            )
        if math.isnan(loss):
            return loss, 0.0, number
        total_loss, total_predictions = total_loss + loss, total_predictions + predictions
        error_masses(errors, len(own_words), len(rows), input_rates, output_rates)
        to_rates(own_words, input_rates, slots, input_rate, error_limit)
        to_rates(rows, output_rates, slots, output_rate, error_limit)
        add_products(
            inputs, own_words, input_rates, input_errors, (most_columns, 1), c, len(rows), next_words
        )
        add_products(outputs, rows, output_rates, errors, (1, most_columns), x, len(own_words), next_rows)
    return total_loss, total_predictions, len(ranges)
