"""Whether steps of a GPU's size keep the word models' quality. They run on the CPU, and are not timed."""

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
        small, large = (
            run_ours(shards, vocabulary, name, settings, step_blocks=blocks).men for blocks in (1, 1024)
        )
        figures.append(
            Figure(f"{name} MEN dev, GPU-sized steps less SGD", large - small, -1, None, {"SGD": small})
        )
    return figures
