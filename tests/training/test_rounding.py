"""A sum that the compiler may reorder rounds one way when freshly compiled, and another from the cache."""

import numpy as np

from phrasemill.training.kernels.phrase_step import softmax_errors


def test_a_softmax_adds_its_terms_in_order():
    # Each exp(-17) is lost when added to 1, but no two of them together would be.
    scores = np.array([0] + [-17] * 15, np.float32)
    assert softmax_errors(scores, 1, len(scores)) == scores[0] == 0
