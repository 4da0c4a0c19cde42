"""The `perplexity` stage: how well phrase vectors predict their context words in held-out documents.

Training contrasts the true word with noise drawn from q, so a score s estimates log(p / q), and the full
softmax is p(word | phrase) ∝ q(word) exp(s). A hierarchical softmax gives each word's chance as it is.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import log_expit, log_softmax

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.evaluation.encoders import class_of
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.model.queries import Phrase
from phrasemill.model.tensors import Floats
from phrasemill.settings.models import ModelLists
from phrasemill.storage.files import write_json
from phrasemill.training.models.huffman import HuffmanTree, huffman_tree
from phrasemill.workspace import layout

_FORMAT_VERSION = 1
_MOST_PHRASES = 10_000
_SCORES_AT_ONCE = 1 << 23
_NOISE_WORDS = 15
_NO_PHRASES = "no held-out document has a phrase without repeating training text; raise vocabulary.held_out"


def held_out_sample(phrases: Dataset) -> pa.Table:
    """Held-out phrases at even intervals."""
    stride = max(1, math.ceil(phrases.manifest.counts["held-out phrases"] / _MOST_PHRASES))
    tables = phrases.tables(["words", "tags", "head", "context", "held_out"])
    held_out = (table.filter(table["held_out"]) for table in tables)
    return pa.concat_tables(table.take(np.arange(0, len(table), stride)) for table in held_out)


def _noise(chances: NDArray[np.float64], contexts: NDArray[np.int32]) -> NDArray[np.int64]:
    """The same noise words for every model, none equal to its context word."""
    rng = np.random.default_rng(0)
    noise = np.repeat(contexts[:, None], _NOISE_WORDS, axis=1).astype(np.int64)
    while (clashes := noise == contexts[:, None]).any():
        noise[clashes] = rng.choice(len(chances), clashes.sum(), p=chances)
    return noise


def path_log_chances(
    tree: HuffmanTree, node_vectors: Floats, vector: Floats, words: NDArray[np.int32]
) -> Floats:
    """The hierarchical softmax's log-probability of each word, given a phrase's vector."""
    nodes, labels, offsets = tree.paths(words)
    chances: Floats = np.add.reduceat(
        log_expit((2 * labels - 1) * (node_vectors[nodes] @ vector)), offsets[:-1]
    )
    return chances


def score_model(saved: SavedModel, sample: pa.Table, composition: Composition = None) -> dict[str, float]:
    words = [*saved.vocabulary.words, ""]  # code -1 finds the last, which no model knows
    rows = sample.select(["words", "tags", "head"]).to_pylist()
    vectors = Model(saved, composition=composition).encode(
        [Phrase([words[w] for w in row["words"]], row["tags"], row["head"]) for row in rows]
    )
    contexts, offsets = flat_values(sample["context"]).to_numpy(), list_offsets(sample["context"])
    if "tree_nodes" in saved.tensors:
        tree, nodes = huffman_tree(saved.vocabulary.counts), saved.tensors["tree_nodes"]
        each = zip(vectors, np.split(contexts, offsets[1:-1]), strict=True)
        total = sum(float(path_log_chances(tree, nodes, vector, own).sum()) for vector, own in each)
        return {"perplexity": math.exp(-total / len(contexts))}

    # Words that came only with initial vectors follow the corpus's, and are never contexts.
    chances = saved.vocabulary.noise_distribution()[: np.count_nonzero(saved.vocabulary.counts)]
    outputs, prior = saved.tensors["output"][: len(chances)], np.log(chances).astype(np.float32)
    candidates = np.concatenate([contexts[:, None], _noise(chances, contexts)], axis=1)

    log_likelihood = nce_loss = 0.0
    size = max(1, _SCORES_AT_ONCE // len(chances))
    for start in range(0, len(vectors), size):
        scores, own = vectors[start : start + size] @ outputs.T, offsets[start : start + size + 1]
        owners, chosen = np.repeat(np.arange(len(scores)), np.diff(own)), candidates[own[0] : own[-1]]
        log_likelihood += float(
            log_softmax(scores + prior, axis=1)[owners, chosen[:, 0]].sum(dtype=np.float64)
        )
        nce_loss -= float(log_softmax(scores[owners[:, None], chosen], axis=1)[:, 0].sum(dtype=np.float64))
    return {"perplexity": math.exp(-log_likelihood / len(contexts)), "nce_loss": nce_loss / len(contexts)}


def _score_unigram(saved: SavedModel, sample: pa.Table) -> dict[str, float]:
    counts, contexts = saved.vocabulary.counts, flat_values(sample["context"]).to_numpy()
    chances = saved.vocabulary.noise_distribution()
    candidates = np.concatenate([contexts[:, None], _noise(chances[counts > 0], contexts)], axis=1)
    nce_loss = -log_softmax(np.log(counts[candidates] / chances[candidates]), axis=1)[:, 0].mean()
    return {
        "perplexity": math.exp(-np.log(counts[contexts] / counts.sum()).mean()),
        "nce_loss": float(nce_loss),
    }


def measure_perplexity(
    phrases: Dataset, models: Mapping[str, Path], classes: Mapping[str, Composition] | None = None
) -> dict[str, Any]:
    sample, counts = held_out_sample(phrases), phrases.manifest.counts
    rows: dict[str, dict[str, float]] = {}
    for name, folder in models.items() if len(sample) else ():
        saved = read_model(folder)
        rows = rows or {"unigram": _score_unigram(saved, sample)}
        rows[name] = score_model(saved, sample, (classes or {}).get(name))
    return {
        "version": _FORMAT_VERSION,
        "phrases": len(sample),
        "contexts": int(list_offsets(sample["context"])[-1]),
        "coverage": counts["held-out phrases"] / max(counts["held-out candidates"], 1),
        "documents": counts.get("held-out documents"),  # version 0.1.0 counted neither
        "near_duplicates": counts.get("held-out near-duplicates"),
        "not_run": None if len(sample) else _NO_PHRASES,
        "rows": {name: {key: round(value, 4) for key, value in row.items()} for name, row in rows.items()},
    }


def run(word_model: str, lists: ModelLists) -> None:
    records = (record for record in reversed(lists.records) if record.has_perplexity)
    classes = {record.name: class_of(record) for record in records}
    models = {name: layout.WEIGHTS / name for name in (word_model, *classes)}
    phrases = open_dataset(layout.PHRASES, schemas.PHRASES)
    write_json(layout.PERPLEXITY, measure_perplexity(phrases, models, classes))
