"""The `train-peer` stages: gensim's skip-gram, C-BOW and fastText, on our tokens and vocabulary."""

import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import FastText, Word2Vec
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import save_model
from phrasemill.runtime import environment
from phrasemill.settings.peers import FastTextSettings
from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.text import Text
from phrasemill.workspace import layout

_LONGEST_LINE = 10_000  # gensim ignores the rest of a line


def _spellings(vocabulary: Vocabulary) -> list[str]:
    """gensim would split a word at a space, so a character that no normalised text has takes its place."""
    return [re.sub(r"\s", "\1", word) for word in vocabulary.words]


def write_tokens(shards: Dataset, vocabulary: Vocabulary, path: Path) -> None:
    """A line a document, so that gensim's windows reach as far as ours. Unknown words are left out."""
    words = np.array(_spellings(vocabulary), object)
    with path.open("w", encoding="utf-8") as lines:
        for text in map(Text.of, shards.tables()):
            for document in np.split(text.words, text.document_offsets()[1:-1]):
                known = words[document[document >= 0]]
                for start in range(0, len(known), _LONGEST_LINE):
                    lines.write(" ".join(known[start : start + _LONGEST_LINE]) + "\n")


def new_peer(name: str, vocabulary: Vocabulary, own: WordModelSettings, training: TrainingSettings) -> Any:
    options = {
        "sg": int(name != "cbow"),
        "vector_size": training.dimension,
        "seed": training.seed,
        "workers": training.workers,
        "epochs": own.epochs,
        "alpha": own.learning_rate,
        "window": own.window,
        "negative": own.negatives,
        "sample": own.subsample,
        "min_count": 0,
    }
    if isinstance(own, FastTextSettings):
        model = FastText(bucket=own.buckets, **options)
    else:
        model = Word2Vec(**options)
    model.build_vocab_from_freq(dict(zip(_spellings(vocabulary), vocabulary.counts.tolist(), strict=True)))
    return model


def train_peer(model: Any, tokens: Path, vocabulary: Vocabulary) -> None:
    """From a file, gensim trains fastest and uses all its workers."""
    model.train(corpus_file=str(tokens), total_words=int(vocabulary.counts.sum()), epochs=model.epochs)


def peer_tensors(model: Any, vocabulary: Vocabulary) -> dict[str, NDArray[Any]]:
    """In our vocabulary's order.

    fastText's `input` has each word's n-grams averaged in. `ngram_vectors` has a row for each of the
    `ngram_buckets` that training reached.
    """
    rows = [model.wv.key_to_index[word] for word in _spellings(vocabulary)]
    tensors = {"input": model.wv.vectors[rows], "output": model.syn1neg[rows]}
    if isinstance(model, FastText):
        buckets = np.unique(np.concatenate(model.wv.buckets_word)).astype(np.int32)
        tensors["ngram_buckets"] = buckets
        tensors["ngram_vectors"] = model.wv.vectors_ngrams[buckets]
    return tensors


def run(name: str, *, own: WordModelSettings, dimension: int, seed: int, workers: int) -> None:
    row, training = layout.peer_name(name), TrainingSettings(dimension=dimension, seed=seed, workers=workers)
    vocabulary, shards = read_vocabulary(layout.VOCABULARY), open_dataset(layout.SHARDS, schemas.SHARDS)
    count = shards.manifest.counts["words"]
    own = own.sized_for(count)
    print(f"{row}: training; gensim shows no progress", file=sys.stderr, flush=True)
    model = new_peer(name, vocabulary, own, training)
    # The text is as large as the corpus, and the usual temporary folder may be in memory.
    environment.cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="peer-", dir=environment.cache_folder()) as scratch:
        write_tokens(shards, vocabulary, tokens := Path(scratch, "tokens.txt"))
        started = time.process_time()
        train_peer(model, tokens, vocabulary)
        seconds = time.process_time() - started

    tensors = peer_tensors(model, vocabulary)
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise PhrasemillError(row, "training diverged", f"lower gensim.{name}.learning_rate")
    info = {
        "training": training.model_dump(include={"dimension", "seed", "workers"}),
        "gensim": own.model_dump(),
        "tokens": count,
    }
    kind = "fasttext" if isinstance(model, FastText) else "additive"
    save_model(layout.WEIGHTS / row, name=row, kind=kind, vocabulary=vocabulary, tensors=tensors, info=info)
    print(f"{row}: {len(vocabulary):,} words; {own.epochs * count / seconds:,.0f} tokens a CPU-second")
