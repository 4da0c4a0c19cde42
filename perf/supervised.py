"""Task-specific FCT on PPDB's bigrams, against the time that gensim's skip-gram takes for two words."""

from dataclasses import replace

import numpy as np

from perf.harness import Bench, Figure, cpu_seconds
from perf.word_runs import EPOCHS, WORD2VEC_SETTINGS, run_gensim
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.evaluation.benchmarks.bigram_files import read_ppdb_bigrams
from phrasemill.model.folder import read_model
from phrasemill.model.search import unit_rows
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.settings.training import TrainingSettings
from phrasemill.text.features import TEMPLATES
from phrasemill.training.loop import fit
from phrasemill.training.peers import write_tokens
from phrasemill.training.supervised.coding import code_task
from phrasemill.training.supervised.composer import Composer
from phrasemill.training.supervised.models.fct import FctComposer, FeatureIndex
from phrasemill.training.supervised.models.rnn import RnnComposer
from phrasemill.training.supervised.pairs import Pairs, training_data, write_pairs
from phrasemill.training.supervised.trainer import PairTrainer
from phrasemill.workspace import layout

_DIMENSION, _NEGATIVES, _EPOCHS, _RATE = 200, 15, 5, 0.05
_GENSIM_SHARDS = 10


def measure(bench: Bench) -> list[Figure]:
    start = read_model(bench.workspace / layout.WEIGHTS / "skipgram")
    shards = open_dataset(bench.workspace / layout.SHARDS, schemas.SHARDS)
    some = shards.manifest.shards[:_GENSIM_SHARDS]
    tokens = bench.scratch / "some-tokens.txt"
    write_tokens(
        replace(shards, manifest=shards.manifest.model_copy(update={"shards": some})),
        start.vocabulary,
        tokens,
    )
    gensim_seconds = run_gensim(
        tokens, start.vocabulary, "skipgram", WORD2VEC_SETTINGS["skipgram"]
    ).cpu_seconds
    words_per_second = EPOCHS * sum(shard.counts["words"] for shard in some) / gensim_seconds

    pairs = Pairs("words", {"train": read_ppdb_bigrams(bench.data / TUNED_TASKS["ppdb"].source.files[0])})
    data, task = training_data(write_pairs(bench.scratch / "ppdb", pairs)), code_task(pairs, start.vocabulary)
    clusters = open_dataset(bench.workspace / layout.CLUSTERS, schemas.CLUSTERS).read()["cluster"].to_numpy()
    index = FeatureIndex(task.phrases, clusters, task.in_training, range(len(TEMPLATES)))
    # Only examples with no unknown word count: the others are less work.
    chosen = np.flatnonzero(task.is_covered(task.parts["train"].items).all(axis=1))
    vectors, examples = unit_rows(start.tensors["input"][:, :_DIMENSION]), task.examples(_NEGATIVES)
    assert examples

    def speed(model: Composer) -> float:
        """Through the training loop, with shuffling and the drawing of noise."""
        model.learn(examples.batch(slice(0), np.random.default_rng(0)), 0.0)
        trainer = PairTrainer(model, examples, chosen, _RATE)
        return (
            _EPOCHS
            * len(chosen)
            / cpu_seconds(lambda: fit(trainer, data, _EPOCHS, TrainingSettings(), "ppdb"))
        )

    fct, rnn = (
        speed(FctComposer(vectors, index)),
        speed(RnnComposer(vectors, task.phrases, task.in_training, 1)),
    )
    return [
        Figure(
            "supervised FCT examples in two of gensim's words",
            2 * fct / words_per_second,
            1,
            details={"examples": fct, "gensim": words_per_second},
        ),
        Figure("supervised FCT speed over the RNN's", fct / rnn, details={"rnn": rnn}),
    ]
