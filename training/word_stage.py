"""The `train` stages: one word model, from the training shards."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.settings import Settings, seeded_name
from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.head_start import extend_vocabulary
from phrasemill.training.loop import LossCurve, fit
from phrasemill.training.models.cbow import Cbow
from phrasemill.training.models.cphrase import Cphrase
from phrasemill.training.models.cphrase_random import RandomTreeCphrase
from phrasemill.training.models.skipgram import SkipGram
from phrasemill.training.models.word_model import WordModel
from phrasemill.training.saving import as_array, save_trained
from phrasemill.training.warm_start import warm_start
from phrasemill.workspace import layout

Own = TypeVar("Own", bound=WordModelSettings)
Trained = TypeVar("Trained", bound=WordModel)

WORD_MODELS: dict[str, type[WordModel]] = {
    "skipgram": SkipGram,
    "cbow": Cbow,
    "cphrase": Cphrase,
    "cphrase-random": RandomTreeCphrase,
}


def run(settings: Settings, name: str, extra_seed: str | None = None) -> None:
    kind, training = WORD_MODELS[name], settings.training
    if extra_seed is not None:
        name, training = (
            seeded_name(name, int(extra_seed)),
            training.model_copy(update={"seed": int(extra_seed)}),
        )
    train_word_model(kind, name, settings, training)


def train_word_model(
    kind: type[WordModel], name: str, settings: Settings, training: TrainingSettings
) -> None:
    own = getattr(settings, kind.section)
    model, vocabulary, info, curve = fit_word_model(kind, own, name, settings, training)
    tensors = {"input": as_array(model.input), "output": as_array(model.output)}
    save_trained(name, "additive", vocabulary, tensors, info, curve)


def fit_word_model(
    build: Callable[[Vocabulary, Own, TrainingSettings], Trained],
    own: Own,
    name: str,
    settings: Settings,
    training: TrainingSettings,
) -> tuple[Trained, Vocabulary, dict[str, object], LossCurve]:
    """Train afresh, from the user's vectors or from a release. The dictionary is for the model's card."""
    vocabulary, shards = read_vocabulary(layout.VOCABULARY), open_dataset(layout.SHARDS, schemas.SHARDS)
    given = Path(training.initial_vectors).expanduser() if training.initial_vectors else None
    if given:
        vocabulary, rows, vectors = extend_vocabulary(vocabulary, given)
    model = build(vocabulary, own, training)

    if warm := warm_start(settings, name):
        curve = warm.fit(model, vocabulary, shards, own.epochs, training)
    else:
        if given:
            model.start_from(rows, vectors)
        curve = fit(
            model, shards, own.epochs, training, name, resumable=True, loss_ceiling=model.loss_ceiling
        )
    info: dict[str, object] = {
        "training": training.model_dump() | {"initial_vectors": given and given.name},
        model.section: own.model_dump(),
        "tokens": shards.manifest.counts["words"],
        **(warm.info() if warm else {}),
    }
    return model, vocabulary, info, curve
