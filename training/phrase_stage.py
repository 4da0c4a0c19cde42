"""The `train-phrases` stages: one pass or more over the base noun phrases, starting from a word model."""

from collections.abc import Callable
from typing import TypeVar

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.kinds.chunked_fct import ChunkedFct
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text.features import Integers
from phrasemill.training.loop import LossCurve
from phrasemill.training.models.fct import Fct
from phrasemill.training.models.phrase_model import PhraseModel
from phrasemill.training.saving import as_array, save_trained
from phrasemill.training.trainers import train
from phrasemill.training.warm_start import warm_start
from phrasemill.workspace import layout

Trained = TypeVar("Trained", bound=PhraseModel)


def run(
    name: str,
    *,
    kind: type[Fct],
    own: FctSettings,
    training: TrainingSettings,
    start: WarmStartSettings | None,
) -> None:
    model, info, curve = fit_phrase_model(kind, own, name, training, start)
    tensors = {
        "input": as_array(model.input),
        model.output_name: as_array(model.output),
        "bias": as_array(model.composition.bias)[0],
        "feature_keys": model.feature_keys,
        "feature_weights": as_array(model.composition.feature_weights),
        "clusters": as_array(model.clusters),
    }
    # Without features it is a scaled sum, which treats texts of any length alike.
    saved_as = ChunkedFct.kind if len(model.feature_keys) else "fct"
    save_trained(name, saved_as, model.vocabulary, tensors, info, curve)


def read_clusters() -> Integers:
    stored: Integers = open_dataset(layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])["cluster"].to_numpy()
    return stored


def fit_phrase_model(
    build: Callable[[SavedModel, Integers, Dataset, FctSettings, TrainingSettings], Trained],
    own: FctSettings,
    name: str,
    training: TrainingSettings,
    start: WarmStartSettings | None,
) -> tuple[Trained, dict[str, object], LossCurve]:
    """Train from the word model, or from a release. The dictionary is for the model's card."""
    words, phrases = read_model(layout.WEIGHTS / own.start), open_dataset(layout.PHRASES, schemas.PHRASES)
    model = build(words, read_clusters(), phrases, own, training)
    # The hierarchical softmax's tree changes with the counts, so its nodes cannot be carried over.
    warm = warm_start(start, name) if model.output_name == "output" else None
    if warm and (warm_words := warm_start(start, own.start)):
        warm = warm.moved_like(warm_words.ancestor, words)
        curve = warm.fit(model, words.vocabulary, phrases, own.epochs, training)
    else:
        curve = train(model, phrases, own.epochs, training, name, resumable=True)
    return model, {**words.info, "fct": own.model_dump()}, curve
