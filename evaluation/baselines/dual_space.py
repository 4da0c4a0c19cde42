"""The `count` stage: the domain and function spaces of Turney (2012), from counts."""

from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from phrasemill.datasets import schemas
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.evaluation.baselines.plf.space import positive_pmi
from phrasemill.model.folder import save_model
from phrasemill.model.tensors import Floats
from phrasemill.pipeline.coding import load_vocabulary
from phrasemill.pipeline.dual_contexts import CountContexts
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import (
    SharedFolder,
    receive,
    share_files,
    share_folder,
)
from phrasemill.workspace import layout

# Above this many tokens, a pair seen once is dropped: most pairs are, and they say least.
_TOKENS_KEEPING_ALL = 10_000_000
_MOST_FACTORS = 500


def factorise(counts: pa.Table, words: int) -> tuple[Floats, Floats]:
    """U and Σ of the positive PMI of words with contexts."""
    contexts, columns = np.unique(counts["context"].to_numpy(), return_inverse=True)
    entries = counts["count"].to_numpy().astype(np.float32), (counts["word"].to_numpy(), columns)
    matrix = sparse.csr_array(entries, shape=(words, len(contexts)))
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


def _write_space(counted: tuple[str, Any], job: Job, shared: SharedFolder) -> tuple[str, Any]:
    (space, counts), vocabulary = counted, load_vocabulary(shared)
    # With several threads, the order of additions and so the result would depend on the machine.
    with threadpool_limits(1):
        left, values = factorise(counts, len(vocabulary))

    def write(folder: Path) -> int:
        tensors = {"input": left, "singular_values": values}
        save_model(folder, name=space, kind="additive", vocabulary=vocabulary, tensors=tensors, info={})
        return len(counts)

    return space, job.write(space, write)


@beam.ptransform_fn
def BuildSpaces(
    shards: Any, job: Job, how_many: int, vocabulary: SharedFolder, held_out: float, min_count: int
) -> Any:
    return (
        shards
        | "Count contexts" >> CountContexts(job, how_many, vocabulary, held_out, min_count)
        | "Factorise" >> beam.Map(_write_space, job, vocabulary)
    )


def build_spaces(parsed: Dataset, vocabulary: Path, held_out: float, folder: Path) -> int:
    """Returns the number of pairs of a word and a context that the spaces were made from."""
    job, shards = Job("dual-space", __name__, folder), share_files(parsed.paths)
    min_count = 1 if parsed.manifest.counts["tokens"] <= _TOKENS_KEEPING_ALL else 2
    words, held_out = share_folder(vocabulary), usable_share(parsed, held_out)
    return sum(receive(job.combine(BuildSpaces(job, len(shards), words, held_out, min_count), shards)))


def run(name: str, *, held_out: float) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    pairs = build_spaces(parsed, layout.VOCABULARY, held_out, layout.WEIGHTS / name)
    print(f"dual-space: {pairs:,} pairs of a word and a context")
