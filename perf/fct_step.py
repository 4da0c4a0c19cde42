"""FCT's compiled language-model step against SGD on the autograd gradient of its reference loss."""

from collections.abc import Callable

import numpy as np
import torch

from perf.harness import Bench, Figure, cpu_seconds
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.folder import read_model
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.training.batches.phrases import PhraseBatch, PhraseExamples
from phrasemill.training.models.fct import Fct
from phrasemill.workspace import layout

_PHRASES, _PASS_PHRASES, _CHECKED_PHRASES = 16_384, 102_400, 4096
_BATCH_SIZES = (8, 32, 128)
_RATE = 0.002
_SAME_LOSS = 0.01


def _descend(model: Fct, batch: PhraseBatch, rate: float) -> None:
    tables = list(model.parameters())
    for table, gradient in zip(tables, torch.autograd.grad(model.loss(batch), tables), strict=True):
        if gradient.is_sparse:
            table.detach().index_add_(0, gradient._indices()[0], gradient._values(), alpha=-rate)
        else:
            table.detach().sub_(gradient, alpha=rate)


def _loss_after_a_pass(model: Fct, examples: PhraseExamples, unseen: PhraseBatch) -> float:
    for start in range(0, _PASS_PHRASES, 1024):
        model.step(examples, slice(start, start + 1024), start / _PASS_PHRASES)
    return model.loss(unseen).item() / len(unseen.candidates)


def measure(bench: Bench) -> list[Figure]:
    torch.set_num_threads(1)
    start = read_model(bench.workspace / layout.WEIGHTS / "skipgram")
    phrases = open_dataset(bench.workspace / layout.PHRASES, schemas.PHRASES)
    clusters = open_dataset(bench.workspace / layout.CLUSTERS, schemas.CLUSTERS).read()["cluster"].to_numpy()
    model = Fct(start, clusters, phrases, FctSettings(), TrainingSettings())
    untrained = {name: table.clone() for name, table in model.state_dict().items()}
    table = phrases.read().slice(0, 2 * _PASS_PHRASES)
    examples = model.examples(table, np.random.default_rng(0))
    unseen = examples.batch(slice(_PASS_PHRASES, _PASS_PHRASES + _CHECKED_PHRASES), model.noise, 15)

    def run(size: int, step: Callable[[Fct, PhraseBatch, float], object]) -> tuple[float, float]:
        """CPU seconds, and then the mean loss on other phrases."""
        batches = [examples.batch(slice(at, at + size), model.noise, 15) for at in range(0, _PHRASES, size)]
        model.learn(batches[0], 0)
        model.load_state_dict(untrained)
        seconds = cpu_seconds(lambda: [step(model, batch, _RATE) for batch in batches])
        return seconds, model.loss(unseen).item() / len(unseen.candidates)

    seconds, loss = run(2048, Fct.learn)
    references = {size: run(size, _descend) for size in _BATCH_SIZES}
    # The reference gets its fastest batch size among those that reach the same loss.
    size = min(
        references, key=lambda size: (not references[size][1] <= loss + _SAME_LOSS, references[size][0])
    )
    speeds: dict[str, float | str] = {
        "ours": _PHRASES / seconds,
        "autograd": _PHRASES / references[size][0],
        "batch": size,
    }
    trainings = (TrainingSettings(step_blocks=blocks) for blocks in (1, 1024))
    models = (Fct(start, clusters, phrases, FctSettings(), training) for training in trainings)
    small, large = (_loss_after_a_pass(model, examples, unseen) for model in models)
    return [
        Figure("FCT loss, GPU-sized steps less SGD", large - small, None, _SAME_LOSS, {"SGD": small}),
        Figure("FCT step over its autograd reference", references[size][0] / seconds, 5, details=speeds),
        Figure(
            "FCT loss less the reference's",
            loss - references[size][1],
            at_most=_SAME_LOSS,
            details={"ours": loss},
        ),
    ]
