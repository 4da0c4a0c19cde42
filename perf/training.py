"""Our word models against gensim's on the same tokens: speed on one core, and MEN's development split."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perf.harness import Bench, Figure
from phrasemill import Model
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.benchmarks import fetch_benchmarks
from phrasemill.evaluation.scoring import score_model
from phrasemill.model.vectors import WordVectors
from phrasemill.records import code_of
from phrasemill.records.models import MODELS
from phrasemill.records.tasks import TASKS
from phrasemill.settings import Settings
from phrasemill.settings.peers import Word2vecSettings
from phrasemill.settings.training import TrainingSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.peers import new_peer, peer_tensors, train_peer, write_tokens
from phrasemill.training.saving import as_array
from phrasemill.training.trainers import train, trainer_for
from phrasemill.workspace import layout

EPOCHS, DIMENSION, WINDOW, NEGATIVES, SUBSAMPLE = 2, 300, 5, 10, 1e-4
RATES = {"skipgram": 0.025, "cbow": 0.05, "cphrase": 0.025}  # word2vec's, for both sides
_LEAST_SPEED = {"skipgram": 5, "cbow": 1.2, "cphrase": 2}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    men: float


def men_dev(words: list[str], vectors: NDArray[np.float32]) -> float:
    model = Model(WordVectors(words, vectors).as_model("timed"))
    return float(score_model(model, TASKS["men-dev"], fetch_benchmarks([TASKS["men-dev"]])) or 0)


def _shared_settings(name: str) -> dict[str, float]:
    return {"window": WINDOW, "negatives": NEGATIVES, "subsample": SUBSAMPLE, "learning_rate": RATES[name]}


def run_gensim(tokens: Path, vocabulary: Vocabulary, name: str) -> Run:
    own = Word2vecSettings.model_validate({"epochs": EPOCHS, **_shared_settings(name)})
    model = new_peer(name, vocabulary, own, TrainingSettings(dimension=DIMENSION))
    started, cpu_started = time.perf_counter(), time.process_time()
    train_peer(model, tokens, vocabulary)
    seconds = (time.perf_counter() - started, time.process_time() - cpu_started)
    return Run(*seconds, men_dev(list(vocabulary.words), peer_tensors(model, vocabulary)["input"]))


def run_ours(shards: Dataset, vocabulary: Vocabulary, name: str, **options: object) -> Run:
    """Timed from the Parquet shards on disk. The other settings are the defaults."""
    own = getattr(Settings(), name).model_copy(update=_shared_settings(name))
    training = TrainingSettings.model_validate({"dimension": DIMENSION, **options})
    warm_up, table = (
        trainer_for(code_of(MODELS[name].module)(vocabulary, own, training), training),
        next(shards.tables()),
    )
    warm_up.step(warm_up.examples(table, np.random.default_rng(0)), slice(0, 1), 0)
    model = code_of(MODELS[name].module)(vocabulary, own, training)
    started, cpu_started = time.perf_counter(), time.process_time()
    train(model, shards, EPOCHS, training, name)
    seconds = (time.perf_counter() - started, time.process_time() - cpu_started)
    return Run(*seconds, men_dev(list(vocabulary.words), as_array(model.input)))


def measure(bench: Bench) -> list[Figure]:
    shards = open_dataset(bench.workspace / layout.SHARDS, schemas.SHARDS)
    vocabulary = read_vocabulary(bench.workspace / layout.VOCABULARY)
    write_tokens(shards, vocabulary, tokens := bench.scratch / "tokens.txt")
    peers = {name: run_gensim(tokens, vocabulary, name) for name in ("skipgram", "cbow")}
    total = EPOCHS * shards.manifest.counts["words"]

    figures = [Figure("training tokens, millions", total / EPOCHS / 1e6, 10)]
    for name, least in _LEAST_SPEED.items():
        peer_name = name if name in peers else "skipgram"
        peer, one = peers[peer_name], run_ours(shards, vocabulary, name)
        two = run_ours(shards, vocabulary, name, workers=2)
        speeds: dict[str, float | str] = {"ours": total / one.cpu_seconds, "gensim": total / peer.cpu_seconds}
        scores: dict[str, float | str] = {"ours": one.men, "gensim": peer.men}
        figures += [
            Figure(
                f"{name} speed over gensim's {peer_name}",
                peer.cpu_seconds / one.cpu_seconds,
                least,
                details=speeds,
            ),
            Figure(f"{name} MEN dev less gensim's {peer_name}", one.men - peer.men, 0, details=scores),
            Figure(f"{name}, two workers over one", one.seconds / two.seconds, 1.7),
            Figure(f"{name} MEN dev, two workers less one", two.men - one.men, -1),
        ]
    return figures
