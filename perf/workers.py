"""What a second training thread gains in time and costs in score. It needs two idle cores."""

from perf.harness import Bench, Figure
from perf.word_runs import WORD2VEC_SETTINGS, run_ours
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.workspace import layout


def measure(bench: Bench) -> list[Figure]:
    shards = open_dataset(bench.workspace / layout.SHARDS, schemas.SHARDS)
    vocabulary = read_vocabulary(bench.workspace / layout.VOCABULARY)
    figures = []
    for name, settings in WORD2VEC_SETTINGS.items():
        one, two = (run_ours(shards, vocabulary, name, settings, workers=count) for count in (1, 2))
        figures += [
            Figure(f"{name}, two workers over one", one.seconds / two.seconds, 1.7),
            Figure(f"{name} MEN dev, two workers less one", two.men - one.men, -1),
        ]
    return figures
