"""The `train-tree` stage: Tree-FCT, from the training shards and the word clusters."""

from typing import Any

import numpy as np

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.folder import AS_TRAINED
from phrasemill.model.tensors import Floats
from phrasemill.settings.training import FinishingSettings, TrainingSettings, TreeFctSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text.features import BEGIN, TAGS
from phrasemill.text.heads import NOUN_TAGS
from phrasemill.text.tree_features import TEMPLATES, TreeFeatures, frequency_bands
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.finishing import finished_tensors
from phrasemill.training.models.tree_fct import TreeFct
from phrasemill.training.saving import as_array, save_trained
from phrasemill.training.warm_start import warm_start
from phrasemill.training.word_stage import fit_word_model
from phrasemill.workspace import layout

_MODIFIERS = np.flatnonzero(np.isin(TAGS, [*NOUN_TAGS, "JJ", "VBG", "VBN"]))


def _build(vocabulary: Vocabulary, own: TreeFctSettings, training: TrainingSettings) -> TreeFct:
    stored = open_dataset(layout.CLUSTERS, schemas.CLUSTERS)
    clusters, count = stored.read(["cluster"])["cluster"].to_numpy(), stored.manifest.details["clusters"]
    return TreeFct(
        vocabulary, own, training, TreeFeatures(clusters, frequency_bands(vocabulary.counts), count)
    )


def _served_weights(learned: Floats, features: TreeFeatures, own: TreeFctSettings) -> Floats:
    """Contexts teach that a bigram's head matters most, but its synonyms lie nearer to its modifier."""
    weights = learned * np.float32(own.strength)
    start, _, width, _ = features.layout[TEMPLATES.index(("tag[-1]", "tag"))].tolist()
    weights[start + BEGIN * width + _MODIFIERS] += np.float32(own.first_word)
    return weights


def run(
    name: str,
    *,
    own: TreeFctSettings,
    training: TrainingSettings,
    finishing: FinishingSettings,
    start: WarmStartSettings | None,
) -> None:
    model, vocabulary, info, curve = fit_word_model(_build, own, name, training, start)
    trained = {key.removeprefix("composition."): as_array(table) for key, table in model.named_parameters()}
    tensors = {
        **finished_tensors(trained, vocabulary, finishing),
        "output": trained["output"],
        "tree_weights": _served_weights(trained["tree_weights"], model.features, own),
        "clusters": model.features.clusters,
        "cluster_count": np.array([model.features.cluster_count], np.int32),
        "frequency_bands": model.features.bands,
        **{AS_TRAINED + table: trained[table] for table in ("input", "tree_weights")},
    }
    info["finishing"] = finishing.model_dump()
    if (warm := warm_start(start, name)) and warm.ancestor.info.get("finishing") == info["finishing"]:
        warm.limit_served_moves(tensors["input"], vocabulary)
    save_trained(name, "tree-fct", vocabulary, tensors, info, curve)


def run_with_seed(name: str, seed: str, *, training: TrainingSettings, **settings: Any) -> None:
    training = training.model_copy(update={"seed": int(seed)})
    run(layout.seeded_name(name, seed), training=training, start=None, **settings)
