"""What the trainers ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adagrad, Optimizer

from phrasemill.text.vocabulary import Vocabulary


class Loss(NamedTuple):
    total: Tensor
    predictions: Tensor | int  # how many `total` sums over


class Objective(nn.Module, ABC):
    """Word tables and a loss. `forward` takes one of `batches` and gives a `Loss`."""

    columns: Sequence[str]
    vocabulary: Vocabulary
    settings: BaseModel
    rate_setting: str
    """The setting to lower if training by autograd diverges."""
    identity = ""
    """For checkpoints: whatever shapes training besides our code, the settings and the first weights."""
    compiled_trainer: Callable[[Any], Any] | None
    """Makes the CPU's faster way down the same gradient, if the model has one."""

    @abstractmethod
    def examples(self, table: pa.Table, rng: np.random.Generator) -> Any:
        """Training examples from some shards' rows, shuffled."""

    @abstractmethod
    def batches(self, examples: Any, part: slice) -> Iterator[Any]:
        """The padded batches that make up one step."""

    @abstractmethod
    def optimisers(self) -> list[Optimizer]:
        """Rates fall linearly to 0, from the start or from a group's `held_until`, a share of training.

        A group with `frozen_until` does not move before then.
        """


def look_up(table: Tensor, rows: Tensor) -> Tensor:
    """[...] -> [..., dimension], with zeros for -1. The table's gradient is sparse."""
    # Rows repeat. With one entry for each, the gradient is several times cheaper to add up.
    distinct, places = rows.unique(return_inverse=True)
    is_known: Tensor = distinct >= 0
    vectors = functional.embedding(distinct.clamp(min=0), table, sparse=True) * is_known[:, None]
    return vectors.index_select(0, places.flatten()).view(*rows.shape, table.shape[1])


def composition_optimisers(composition: nn.Module, rate: float, accumulator: float) -> list[Optimizer]:
    """AdaGrad takes dense and sparse gradients alike. A composition may have nothing to learn."""
    parameters = list(composition.parameters())
    return [Adagrad(parameters, rate, initial_accumulator_value=accumulator)] if parameters else []
