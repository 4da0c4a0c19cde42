"""The `train` stages: one word model, from the training shards."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.settings.training import TrainingSettings, WordModelSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.initial_vectors import extend_vocabulary
from phrasemill.training.loop import LossCurve
from phrasemill.training.models.word_model import WordModel
from phrasemill.training.saving import as_array, save_trained
from phrasemill.training.trainers import train
from phrasemill.training.warm_start import warm_start
from phrasemill.workspace import layout

# Old words are drawn back after a warm start. The further they have gone, the worse new words fit them.
_MOST_WARM_EPOCHS = 5

Own = TypeVar("Own", bound=WordModelSettings)
Trained = TypeVar("Trained", bound=WordModel)


def run(
    name: str,
    *,
    kind: type[WordModel],
    own: WordModelSettings,
    training: TrainingSettings,
    start: WarmStartSettings | None,
) -> None:
    _train(kind, name, own, training, start)


def run_with_seed(
    name: str, seed: str, *, kind: type[WordModel], own: WordModelSettings, training: TrainingSettings
) -> None:
    training = training.model_copy(update={"seed": int(seed)})
    _train(kind, layout.seeded_name(name, seed), own, training, None)


def run_at_dimension(
    dimension: str, *, kind: type[WordModel], name: str, own: WordModelSettings, training: TrainingSettings
) -> None:
    training = training.model_copy(update={"dimension": int(dimension)})
    _train(kind, layout.resized_name(name, dimension), own, training, None)


def _train(
    kind: type[WordModel],
    name: str,
    own: WordModelSettings,
    training: TrainingSettings,
    start: WarmStartSettings | None,
) -> None:
    model, vocabulary, info, curve = fit_word_model(kind, own, name, training, start)
    tensors = {"input": as_array(model.input), "output": as_array(model.output)}
    save_trained(name, "additive", vocabulary, tensors, info, curve)


def fit_word_model(
    build: Callable[[Vocabulary, Own, TrainingSettings], Trained],
    own: Own,
    name: str,
    training: TrainingSettings,
    start: WarmStartSettings | None,
) -> tuple[Trained, Vocabulary, dict[str, object], LossCurve]:
    """Train afresh, from the user's vectors or from a release. The dictionary is for the model's card."""
    vocabulary, shards = read_vocabulary(layout.VOCABULARY), open_dataset(layout.SHARDS, schemas.SHARDS)
    warm, is_auto = warm_start(start, name), not own.epochs
    own = own.sized_for(shards.manifest.counts["words"])
    if warm and is_auto:
        own = own.model_copy(update={"epochs": min(own.epochs, _MOST_WARM_EPOCHS)})
    given = Path(training.initial_vectors).expanduser() if training.initial_vectors else None
    if given:
        vocabulary, rows, vectors = extend_vocabulary(vocabulary, given)
    model = build(vocabulary, own, training)
    if warm or given:
        # The known words already differ, and a new word has too little text to outgrow a random start.
        model.input.detach().mul_(0.01)

    if warm:
        curve = warm.fit(model, vocabulary, shards, own.epochs, training)
    else:
        if given:
            model.start_from(rows, vectors)
        curve = train(
            model, shards, own.epochs, training, name, resumable=True, loss_ceiling=model.loss_ceiling
        )
    info: dict[str, object] = {
        "training": training.model_dump() | {"initial_vectors": given and given.name},
        model.section: own.model_dump(),
        "tokens": shards.manifest.counts["words"],
        **(warm.info() if warm else {}),
    }
    return model, vocabulary, info, curve
