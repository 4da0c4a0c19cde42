"""The `train-phrases` stages: one pass or more over the base noun phrases, starting from a word model."""

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.folder import read_model
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.training.loop import fit
from phrasemill.training.models.fct import Fct, HierarchicalFct, HierarchicalSum, ScaledSum
from phrasemill.training.saving import as_array, save_trained
from phrasemill.training.warm_start import warm_start
from phrasemill.workspace import layout

PHRASE_MODELS: dict[str, type[Fct]] = {
    "fct-lm": Fct,
    "sum-lm": ScaledSum,
    "fct-hs": HierarchicalFct,
    "sum-hs": HierarchicalSum,
}


def run(name: str, *, own: FctSettings, training: TrainingSettings, start: WarmStartSettings | None) -> None:
    words = read_model(layout.WEIGHTS / own.start)
    phrases = open_dataset(layout.PHRASES, schemas.PHRASES)
    clusters = open_dataset(layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])["cluster"].to_numpy()
    model = PHRASE_MODELS[name](words, clusters, phrases, own, training)
    # The hierarchical softmax's tree changes with the counts, so its nodes cannot be carried over.
    warm = warm_start(start, name) if model.output_name == "output" else None
    if warm and (warm_words := warm_start(start, own.start)):
        warm = warm.moved_like(warm_words.ancestor, words)
        curve = warm.fit(model, words.vocabulary, phrases, own.epochs, training)
    else:
        curve = fit(model, phrases, own.epochs, training, name, resumable=True)
    tensors = {
        "input": as_array(model.input),
        model.output_name: as_array(model.output),
        "bias": as_array(model.bias)[0],
        "feature_keys": model.feature_keys,
        "feature_weights": as_array(model.feature_weights),
        "clusters": clusters,
    }
    info = {**words.info, "fct": own.model_dump()}
    save_trained(name, "fct", words.vocabulary, tensors, info, curve)
