"""Word vectors for the span network: our skip-gram with a narrow window, which groups words by syntax."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.parsing.spans.lexicon import word_form
from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.models.skipgram import SkipGram
from phrasemill.training.parser_recipe.settings import VectorSettings
from phrasemill.training.trainers import train

_DOCUMENTS_PER_SHARD = 100


def train_vectors(texts: Iterable[str], settings: VectorSettings) -> tuple[list[str], NDArray[np.float32]]:
    codes: dict[str, int] = defaultdict(count().__next__)
    documents = [
        np.array([codes[form] for form in word_form(" ".join(tokenize(text))).split()], np.int32)
        for text in texts
    ]
    counts = np.bincount(np.concatenate(documents))
    # Rare words share one code and stay in the text, so that a window of 1 holds true neighbours.
    commonest = np.argsort(-counts, kind="stable")[: settings.words]
    recoded = np.full(len(counts), len(commonest), np.int32)
    recoded[commonest] = np.arange(len(commonest))
    forms = list(codes)
    words = [forms[code] for code in commonest]
    totals = np.bincount(recoded, counts, len(words) + 1).astype(np.int64)
    vocabulary = Vocabulary([*words, ""], totals, [""] * len(totals))

    training = TrainingSettings(dimension=settings.dimension)
    model = SkipGram(
        vocabulary, WordModelSettings(window=settings.window, subsample=0, learning_rate=0.04), training
    )
    with tempfile.TemporaryDirectory() as folder:
        shards = []
        for start in range(0, len(documents), _DOCUMENTS_PER_SHARD):
            rows = [recoded[document] for document in documents[start : start + _DOCUMENTS_PER_SHARD]]
            table = pa.table(
                {
                    "sentence": [0] * len(rows),
                    "words": rows,
                    **dict.fromkeys(("nodes", "tags", "heads"), [[]] * len(rows)),
                }
            )
            path = Path(folder, f"{start}.parquet")
            shards.append(write_shard(path, table, schemas.SHARDS, {"words": sum(map(len, rows))}))
        train(
            model, publish_dataset(Path(folder), schemas.SHARDS, shards), settings.epochs, training, "vectors"
        )

    vectors = model.input.detach().numpy()[:-1]
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    return words, (0.5 * vectors / vectors.std()).astype(np.float32)
