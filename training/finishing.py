"""What is done to word vectors after training."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from phrasemill.model.moments import row_parts, second_moments
from phrasemill.model.search import scale_to_unit, unit_rows
from phrasemill.model.spelling import spelling_keys, spelling_rows
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.settings.training import FinishingSettings
from phrasemill.text.vocabulary import Vocabulary

_LEAST_VARIANCE = 0.01  # of the mean variance; with few words, some components hold only rounding errors
_FITTED_WORDS = 200_000
_MOST_NGRAMS = 150_000
_FEWEST_WORDS = 3  # that must have an n-gram
_RIDGE, _STEPS = 1.0, 5
# A word seen this often takes half of the pull towards its spelling's vector, and a rarer one more.
_HALF_PULL_COUNT, _PULL = 500, 2.0


def finished_tensors(tensors: Tensors, vocabulary: Vocabulary, settings: FinishingSettings) -> Tensors:
    """A new `input`, and perhaps the n-grams' tensors."""
    vectors = tensors["input"] + np.float32(settings.output_share) * tensors["output"]
    if settings.whitening is not None:
        _whiten(vectors, vocabulary, settings.whitening)
    return {"input": vectors, **(_learn_spelling(vectors, vocabulary) if settings.spelling else {})}


def _whiten(vectors: Floats, vocabulary: Vocabulary, share: float) -> None:
    """In place: centre, and raise each principal component's relative variance to the power 1 − `share`."""
    weights = vocabulary.noise_distribution().astype(np.float32)
    vectors -= weights @ vectors
    if share and vectors.any():
        variances, axes = np.linalg.eigh(second_moments(vectors, weights))
        scales = np.maximum(variances / variances.mean(), _LEAST_VARIANCE) ** (-share / 2)
        # Back on the first axes, so that a retrained model's vectors stay near the earlier ones.
        stretch = (axes * scales) @ axes.T
        for part in row_parts(vectors):
            vectors[part] = vectors[part] @ stretch


def _learn_spelling(vectors: Floats, vocabulary: Vocabulary) -> Tensors:
    """Fit n-gram vectors whose sums point as the words do, and pull rare words towards those, in place."""
    fitted = vocabulary.words[:_FITTED_WORDS]
    counts = Counter(key for word in fitted for key in sorted(spelling_keys(word))).most_common(_MOST_NGRAMS)
    keys = np.array(sorted(key for key, count in counts if count >= _FEWEST_WORDS), np.int64)
    if not len(keys):
        return {}
    ngrams = ridge(_incidence(fitted, keys), unit_rows(vectors[:_FITTED_WORDS]), _RIDGE, _STEPS)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    pulls = (_PULL * _HALF_PULL_COUNT / (_HALF_PULL_COUNT + vocabulary.counts[:, None])).astype(np.float32)
    for part in row_parts(vectors):
        spelt = _incidence(vocabulary.words[part], keys) @ ngrams
        vectors[part] = scale_to_unit(unit_rows(vectors[part]) + pulls[part] * spelt) * lengths[part]
    usual_length = vocabulary.noise_distribution().astype(np.float32) @ lengths
    return {"spelling_keys": keys, "spelling_vectors": ngrams, "spelling_length": usual_length}


def _incidence(words: Sequence[str], keys: NDArray[np.int64]) -> sparse.csr_array:
    """[words, keys], with rows of length 1."""
    rows, offsets = spelling_rows(words, keys)
    sizes = np.diff(offsets)
    values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes).astype(np.float32)
    return sparse.csr_array((values, rows, offsets), (len(words), len(keys)))


def ridge(design: sparse.csr_array, targets: Floats, penalty: float, steps: int) -> Floats:
    """Preconditioned conjugate gradients on all columns together, which SciPy's solvers take in turn."""

    def dots(first: Floats, second: Floats) -> Floats:
        products: Floats = np.maximum(np.einsum("ij,ij->j", first, second), np.float32(1e-30))
        return products

    across, diagonal = design.T.tocsr(), design.power(2).sum(axis=0)[:, None] + np.float32(penalty)
    residual = across @ targets
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = dots(residual, direction)
    for _ in range(steps):
        image = across @ (design @ direction) + np.float32(penalty) * direction
        stride = size / dots(direction, image)
        solution += stride * direction
        residual -= stride * image
        size, earlier = dots(residual, scaled := residual / diagonal), size
        direction = scaled + size / earlier * direction
    return np.asarray(solution, np.float32)
