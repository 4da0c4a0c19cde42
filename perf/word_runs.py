"""One timed run of a word model, ours or gensim's, scored on MEN's development split."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill import Model
from phrasemill.datasets.manifests import Dataset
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
from phrasemill.training.peers import new_peer, peer_tensors, train_peer
from phrasemill.training.saving import as_array
from phrasemill.training.trainers import train, trainer_for

EPOCHS, DIMENSION = 2, 300
WORD2VEC_SETTINGS = {
    name: {"epochs": EPOCHS, "window": 5, "negatives": 10, "subsample": 1e-4, "learning_rate": rate}
    for name, rate in {"skipgram": 0.025, "cbow": 0.05, "cphrase": 0.025}.items()
}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    men: float


def men_dev(words: list[str], vectors: NDArray[np.float32]) -> float:
    model = Model(WordVectors(words, vectors).as_model("timed"))
    return float(score_model(model, TASKS["men-dev"], fetch_benchmarks([TASKS["men-dev"]])) or 0)


def run_gensim(tokens: Path, vocabulary: Vocabulary, name: str, settings: Mapping[str, float]) -> Run:
    own = Word2vecSettings.model_validate(settings)
    model = new_peer(name, vocabulary, own, TrainingSettings(dimension=DIMENSION))
    started, cpu_started = time.perf_counter(), time.process_time()
    train_peer(model, tokens, vocabulary)
    seconds = (time.perf_counter() - started, time.process_time() - cpu_started)
    return Run(*seconds, men_dev(list(vocabulary.words), peer_tensors(model, vocabulary)["input"]))


def run_ours(
    shards: Dataset, vocabulary: Vocabulary, name: str, settings: Mapping[str, float], **options: object
) -> Run:
    """Timed from the Parquet shards on disk. The other settings are the defaults."""
    own = getattr(Settings(), name).model_copy(update=settings)
    training = TrainingSettings.model_validate({"dimension": DIMENSION, **options})
    warm_up, table = (
        trainer_for(code_of(MODELS[name].module)(vocabulary, own, training), training),
        next(shards.tables()),
    )
    warm_up.step(warm_up.examples(table, np.random.default_rng(0)), slice(0, 1), 0)
    model = code_of(MODELS[name].module)(vocabulary, own, training)
    started, cpu_started = time.perf_counter(), time.process_time()
    train(model, shards, own.epochs, training, name)
    seconds = (time.perf_counter() - started, time.process_time() - cpu_started)
    return Run(*seconds, men_dev(list(vocabulary.words), as_array(model.input)))
