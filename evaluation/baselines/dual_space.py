"""The `count` stage: the domain and function spaces of Turney (2012), from counts."""

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.baselines.plf.space import positive_pmi
from phrasemill.model.folder import save_model
from phrasemill.model.tensors import Floats
from phrasemill.pipeline.dual_contexts import KIND_SHIFT, NOUN, count_contexts
from phrasemill.workspace import layout

_MOST_CONTEXTS = 50_000
_MOST_FACTORS = 500


def factorise(counts: pa.Table, words: int) -> tuple[Floats, Floats]:
    """U and Σ of the positive PMI of words with the commonest contexts."""
    contexts, columns = np.unique(counts["context"].to_numpy(), return_inverse=True)
    entries = counts["count"].to_numpy().astype(np.float32), (counts["word"].to_numpy(), columns)
    matrix = sparse.csr_array(entries, shape=(words, len(contexts)))
    matrix = matrix[:, np.sort(np.argsort(-matrix.sum(axis=0), kind="stable")[:_MOST_CONTEXTS])]
    matrix.sort_indices()
    if matrix.nnz:
        matrix = positive_pmi(matrix, matrix.sum(axis=0) / matrix.sum())
    if not matrix.nnz:
        return np.zeros((words, 1), np.float32), np.ones(1, np.float32)
    left, values, _ = randomized_svd(matrix, min(_MOST_FACTORS, *matrix.shape), n_iter=2, random_state=0)
    # Rounding leaves noise in the rows of words that have no counts.
    left[np.diff(matrix.indptr) == 0] = 0
    real = values > 1e-4 * values[0]
    return left[:, real].astype(np.float32), values[real]


def run(name: str, *, held_out: float) -> None:
    folder, vocabulary = layout.WEIGHTS / name, read_vocabulary(layout.VOCABULARY)
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    counts = count_contexts(parsed, layout.VOCABULARY, held_out, folder)
    is_domain = counts["context"].to_numpy() >> KIND_SHIFT == NOUN
    for space, own in (("domain", is_domain), ("function", ~is_domain)):
        left, values = factorise(counts.filter(own), len(vocabulary))
        tensors = {"input": left, "singular_values": values}
        save_model(
            folder / space, name=space, kind="additive", vocabulary=vocabulary, tensors=tensors, info={}
        )
    print(f"dual-space: {len(counts):,} pairs of a word and a context")
