"""The `train-phrases` stages: one pass or more over the base noun phrases, starting from a word model."""

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.folder import read_model
from phrasemill.settings import Settings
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


def run(settings: Settings, name: str) -> None:
    start = read_model(layout.WEIGHTS / settings.fct.start)
    phrases = open_dataset(layout.PHRASES, schemas.PHRASES)
    clusters = open_dataset(layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])["cluster"].to_numpy()
    own, training = settings.fct, settings.training
    model = PHRASE_MODELS[name](start, clusters, phrases, own, training)
    # The hierarchical softmax's tree changes with the counts, so its nodes cannot be carried over.
    warm = warm_start(settings, name) if model.output_name == "output" else None
    if warm and (warm_words := warm_start(settings, own.start)):
        warm = warm.moved_like(warm_words.ancestor, start)
        curve = warm.fit(model, start.vocabulary, phrases, own.epochs, training)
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
    info = {**start.info, "fct": settings.fct.model_dump()}
    save_trained(name, "fct", start.vocabulary, tensors, info, curve)
