"""FCT's compiled language-model step against SGD on its module's autograd gradient."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from perf.harness import Bench, Figure, cpu_seconds
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.model.folder import read_model
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.training.kernels.phrase_trainers import CompiledFctTrainer
from phrasemill.training.models.fct import Fct
from phrasemill.training.trainers import trainer_for
from phrasemill.workspace import layout

_PHRASES, _PASS_PHRASES, _CHECKED_PHRASES = 16_384, 102_400, 4096
_BATCH_SIZES = (8, 32, 128)
_RATE = 0.002
_SAME_LOSS = 0.01


def measure(bench: Bench) -> list[Figure]:
    torch.set_num_threads(1)
    start = read_model(bench.workspace / layout.WEIGHTS / "skipgram")
    phrases = open_dataset(bench.workspace / layout.PHRASES, schemas.PHRASES)
    clusters = open_dataset(bench.workspace / layout.CLUSTERS, schemas.CLUSTERS).read()["cluster"].to_numpy()

    def untrained() -> Fct:
        return Fct(start, clusters, phrases, FctSettings(), TrainingSettings())

    compiled = CompiledFctTrainer(first := untrained())
    examples = compiled.examples(phrases.read().slice(0, 2 * _PASS_PHRASES), np.random.default_rng(0))
    unseen = examples.padded(slice(_PASS_PHRASES, _PASS_PHRASES + _CHECKED_PHRASES), first.noise, 15)

    def run(model: Fct, size: int, step: Callable[[slice], object], count: int) -> tuple[float, float]:
        """CPU seconds, and then the mean loss on other phrases."""
        seconds = cpu_seconds(lambda: [step(slice(at, at + size)) for at in range(0, count, size)])
        with torch.no_grad():
            total, predictions = model(unseen)
        return seconds, float(total / predictions)

    def by_sgd(size: int) -> tuple[float, float]:
        model = untrained()
        optimiser = torch.optim.SGD(model.parameters(), _RATE)

        def step(part: slice) -> None:
            model(examples.padded(part, model.noise, 15)).total.backward()
            optimiser.step()
            optimiser.zero_grad()

        return run(model, size, step, _PHRASES)

    def loss_after_a_pass(step_blocks: int) -> float:
        trainer = trainer_for(model := untrained(), TrainingSettings(step_blocks=step_blocks))
        own = replace(examples, rng=np.random.default_rng(0))
        return run(
            model, 1024, lambda part: trainer.step(own, part, part.start / _PASS_PHRASES), _PASS_PHRASES
        )[1]

    small, large = loss_after_a_pass(1), loss_after_a_pass(1024)
    seconds, loss = run(
        first, 2048, lambda part: compiled.learn(examples.batch(part, first.noise, 15), _RATE), _PHRASES
    )
    references = {size: by_sgd(size) for size in _BATCH_SIZES}
    # The reference gets its fastest batch size among those that reach the same loss.
    size = min(
        references, key=lambda size: (not references[size][1] <= loss + _SAME_LOSS, references[size][0])
    )
    speeds: dict[str, float | str] = {
        "ours": _PHRASES / seconds,
        "autograd": _PHRASES / references[size][0],
        "batch": size,
    }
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
