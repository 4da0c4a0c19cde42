"""Tree-FCT's training speed against C-PHRASE's, for one pass on one core."""

import numpy as np

from perf.harness import Bench, Figure, cpu_seconds
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.settings import Settings
from phrasemill.text.tree_features import TreeFeatures, frequency_bands
from phrasemill.training.models.cphrase import Cphrase
from phrasemill.training.models.tree_fct import TreeFct
from phrasemill.training.trainers import train, trainer_for
from phrasemill.workspace import layout


def measure(bench: Bench) -> list[Figure]:
    settings, vocabulary = Settings(), read_vocabulary(bench.workspace / layout.VOCABULARY)
    shards = open_dataset(bench.workspace / layout.SHARDS, schemas.SHARDS)
    clusters = open_dataset(bench.workspace / layout.CLUSTERS, schemas.CLUSTERS).read()["cluster"].to_numpy()
    features = TreeFeatures(clusters, frequency_bands(vocabulary.counts), settings.clusters.count)

    def speed(model: Cphrase) -> float:
        trainer = trainer_for(model, settings.training)
        trainer.step(model.examples(next(shards.tables()), np.random.default_rng(0)), slice(0, 1), 0)
        return shards.manifest.counts["words"] / cpu_seconds(
            lambda: train(model, shards, 1, settings.training, "")
        )

    plain = speed(Cphrase(vocabulary, settings.cphrase, settings.training))
    tree = speed(TreeFct(vocabulary, settings.tree_fct, settings.training, features))
    return [
        Figure("tree-fct speed over cphrase's", tree / plain, 0.5, None, {"ours": tree, "cphrase": plain})
    ]
