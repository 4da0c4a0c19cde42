"""Training a model: by autograd and `torch.optim`, or on a CPU by its compiled step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from phrasemill.datasets.manifests import Dataset
from phrasemill.runtime.code import code_digest
from phrasemill.settings.training import TrainingSettings
from phrasemill.training.checkpoints import Checkpoint
from phrasemill.training.loop import LossCurve, Outcome, decayed, fit
from phrasemill.training.models.base import Objective

_GPU_BATCH, _CPU_BATCH = 1024, 128


class Trainer(ABC):
    """A model and a way to step it, as `loop.fit` takes them."""

    examples_per_call = 2048

    def __init__(self, model: Objective) -> None:
        self.model, self.columns, self.rate_setting = model, model.columns, model.rate_setting

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Any:
        return self.model.examples(table, rng)

    @abstractmethod
    def step(self, examples: Any, part: slice, progress: float) -> Outcome: ...

    def parameters(self) -> Iterator[Tensor]:
        return self.model.parameters()

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.model.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.model.load_state_dict(state["model"])


class AutogradTrainer(Trainer):
    def __init__(self, model: Objective, batch_size: int, device: str) -> None:
        super().__init__(model.to(device).train())
        self.examples_per_call, self._device, self._optimisers = batch_size, device, model.optimisers()
        for group in self._groups():
            group["initial_lr"] = group["lr"]

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self._optimisers for group in optimiser.param_groups]

    def examples(self, table: pa.Table, rng: np.random.Generator) -> Any:
        # A composition's dropout then repeats too, even in a resumed run.
        torch.manual_seed(int(rng.spawn(1)[0].integers(2**63)))
        return super().examples(table, rng)

    def step(self, examples: Any, part: slice, progress: float) -> Outcome:
        total = predictions = 0.0
        for batch in self.model.batches(examples, part):
            loss = self.model(batch._make(tensor.to(self._device) for tensor in batch))
            loss.total.backward()
            total, predictions = total + loss.total.item(), predictions + float(loss.predictions)
        for group in self._groups():
            group["lr"] = _rate(group, progress)
        # The checks are off by default too, but then PyTorch warns.
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self._optimisers:
                optimiser.step()
        self.model.zero_grad()
        return Outcome(total, predictions, int(math.isfinite(total)))

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"optimisers": [each.state_dict() for each in self._optimisers]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for optimiser, own in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(own)


def _rate(group: Mapping[str, Any], progress: float) -> float:
    if progress < group.get("frozen_until", 0):
        return 0.0
    held = group.get("held_until", 0)
    return decayed(group["initial_lr"], max(progress - held, 0) / (1 - held))


def trainer_for(model: Objective, settings: TrainingSettings) -> Trainer:
    on_cpu = settings.device == "cpu"
    if on_cpu and settings.step_blocks <= 1 and model.compiled_trainer:
        trainer: Trainer = model.compiled_trainer(model)
        return trainer
    batch_size = settings.step_blocks or (_CPU_BATCH if on_cpu else _GPU_BATCH)
    return AutogradTrainer(model, batch_size, settings.device)


def train(
    model: Objective,
    data: Dataset,
    epochs: int,
    settings: TrainingSettings,
    title: str,
    resumable: bool = False,
    loss_ceiling: float = math.inf,
) -> LossCurve:
    """Train in place. If `resumable`, it goes on from the checkpoint that a run with this `title` left."""
    trainer, checkpoint = trainer_for(model, settings), None
    if resumable:
        run = [
            type(model).__name__,
            model.settings.model_dump(),
            settings.model_dump(),
            epochs,
            model.identity,
            code_digest(__name__, type(model).__module__),
        ]
        start = [*model.state_dict().values(), torch.tensor(model.vocabulary.counts)]
        checkpoint = Checkpoint(title, trainer, start, data.paths, run)
    in_threads = not isinstance(trainer, AutogradTrainer)
    return fit(trainer, data, epochs, settings, title, checkpoint, loss_ceiling, in_threads)
