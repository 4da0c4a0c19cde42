"""The training loop of every model."""

import math
import sys
import threading
import time
from collections.abc import Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import torch

from phrasemill.datasets.manifests import Dataset, read_table
from phrasemill.errors import PhrasemillError
from phrasemill.runtime.progress import progress_bar
from phrasemill.settings.training import TrainingSettings
from phrasemill.storage.files import write_text
from phrasemill.training.checkpoints import Checkpoint, checkpoint_seconds
from phrasemill.training.data import ShardGroup, shuffled_groups

_CURVE_POINTS = 100
_FEWEST_PREDICTIONS = 1000

Examples = TypeVar("Examples", bound=Sized)


class Outcome(NamedTuple):
    loss: float  # a sum over `predictions`; not finite if training has diverged
    predictions: float
    finite_steps: int


class Trainable(Protocol[Examples]):
    columns: Sequence[str]
    examples_per_call: int
    rate_setting: str

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Examples:
        """Training examples from some shards' rows, shuffled."""

    def step(self, examples: Examples, part: slice, progress: float) -> Outcome:
        """Learn from a part of the examples. `progress` runs from 0 to 1 over all of training."""

    def parameters(self) -> Iterator[torch.Tensor]: ...


def decayed(rate: float, progress: float) -> float:
    return rate * max(1 - progress, 1e-4)


@dataclass
class LossCurve:
    """The mean loss in each hundredth of training. Totals are doubles: floats stop growing at 2**24."""

    epochs: int
    losses: list[float] = field(default_factory=lambda: [0.0] * _CURVE_POINTS)
    predictions: list[float] = field(default_factory=lambda: [0.0] * _CURVE_POINTS)

    def add(self, progress: float, loss: float, predictions: float) -> None:
        point = min(int(progress * _CURVE_POINTS), _CURVE_POINTS - 1)
        self.losses[point] += float(loss)
        self.predictions[point] += float(predictions)

    def is_above(self, ceiling: float) -> bool:
        """On the whole so far, so that a few odd sentences never stop a run."""
        count = sum(self.predictions)
        return count >= _FEWEST_PREDICTIONS and sum(self.losses) > ceiling * count

    def points(self) -> list[tuple[float, float]]:
        """Passes done, and the mean loss of a prediction."""
        totals = enumerate(zip(self.losses, self.predictions, strict=True), start=1)
        return [
            (self.epochs * point / _CURVE_POINTS, loss / count) for point, (loss, count) in totals if count
        ]

    def write(self, path: Path) -> None:
        write_text(
            path, "progress,loss\n" + "".join(f"{done:g},{loss:.4f}\n" for done, loss in self.points())
        )


def _diverged(title: str, sign: str, model: Trainable[Any]) -> PhrasemillError:
    cause = f"{sign}, so no model was written"
    return PhrasemillError(f"training {title}", cause, f"lower {model.rate_setting}")


@dataclass
class _Position:
    groups: int = 0  # handed out so far
    words: float = 0.0
    steps: int = 0


def fit(
    model: Trainable[Any],
    data: Dataset,
    epochs: int,
    settings: TrainingSettings,
    title: str,
    checkpoint: Checkpoint | None = None,
    loss_ceiling: float = math.inf,
    in_threads: bool = True,
) -> LossCurve:
    """Train in place, going on from the `checkpoint` if an earlier run left one.

    With `in_threads`, workers update the same weights without locks. Otherwise there is one step at a time,
    which PyTorch spreads over as many cores. A mean loss above `loss_ceiling` counts as divergence.
    """
    total = epochs * data.manifest.counts["words"]
    at, curve = _Position(), LossCurve(epochs)
    if checkpoint and (saved := checkpoint.restore()):
        at, curve = _Position(**saved["at"]), LossCurve(**saved["curve"])
        print(f"{title}: resuming at {at.words / total:.0%}", file=sys.stderr, flush=True)
    filled = (group for group in shuffled_groups(data, epochs, settings.seed) if group.words)
    groups = islice(filled, at.groups, None)
    lock, stop = threading.Lock(), threading.Event()

    def learn(group: ShardGroup) -> None:
        examples = model.examples(
            pa.concat_tables(read_table(path, model.columns) for path in group.paths), group.rng
        )
        for start in range(0, len(examples), model.examples_per_call):
            if stop.is_set():
                return
            part = slice(start, min(start + model.examples_per_call, len(examples)))
            outcome = model.step(examples, part, at.words / total)
            with lock:
                at.steps += outcome.finite_steps
                if not math.isfinite(outcome.loss):
                    raise _diverged(title, f"a value stopped being finite at step {at.steps + 1}", model)
                curve.add(at.words / total, outcome.loss, outcome.predictions)
                if curve.is_above(loss_ceiling):
                    raise _diverged(title, f"the mean loss rose above {loss_ceiling:.1f}", model)
                at.words += group.words * (part.stop - part.start) / len(examples)
                bar.update(min(round(at.words), total) - bar.n)

    def work(deadline: float) -> bool:
        """Says whether groups may be left. It pauses only between groups, where a checkpoint can resume."""
        while not stop.is_set():
            with lock:
                group = next(groups, None)
                at.groups += group is not None
            if group is None:
                break
            learn(group)
            if time.monotonic() >= deadline:
                return True
        return False

    threads = settings.workers if in_threads else 1
    torch.set_num_threads(settings.workers // threads)
    with progress_bar(title, total, "words", round(at.words)) as bar, ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                deadline = time.monotonic() + checkpoint_seconds() if checkpoint else math.inf
                workers = [pool.submit(work, deadline) for _ in range(threads)]
                paused = [worker.result() for worker in as_completed(workers)]
                if not (checkpoint and all(paused)):
                    break
                checkpoint.save({"at": asdict(at), "curve": asdict(curve)})
        finally:
            stop.set()
    if not curve.points():
        remedy = "use more text, lower vocabulary.min_count or raise the model's subsample"
        raise PhrasemillError(f"training {title}", "the corpus gives no examples", remedy)
    if not all(parameter.detach().sum().isfinite() for parameter in model.parameters()):
        raise _diverged(title, f"a value stopped being finite by the last step, {at.steps}", model)
    return curve
