"""Step 3: a sentence must find the rest of its passage among those of its batch.

Tuning is the same step, in which a name must find a synonym.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from phrasemill.model.tensors import Floats
from phrasemill.training.domain.table import Bags, Integers, Table, batches, descend, ranges


@dataclass(frozen=True)
class Groups:
    """Group `g` has two or more texts, from `edges[g]` up to `edges[g + 1]`."""

    texts: Bags
    edges: Integers

    def __len__(self) -> int:
        return len(self.edges) - 1


Draw = Callable[[Groups, Integers, np.random.Generator], Bags]
"""For a batch of groups, a query from each, and then the answer to each."""


def one_and_the_rest(groups: Groups, batch: Integers, rng: np.random.Generator) -> Bags:
    starts, ends = groups.edges[batch], groups.edges[batch + 1]
    queries, members = rng.integers(starts, ends), ranges(starts, ends)
    rest = members[members != np.repeat(queries, ends - starts)]
    sizes = np.concatenate([np.ones_like(queries), ends - starts - 1])
    return groups.texts.take(np.concatenate([queries, rest])).joined(sizes)


def one_and_another(groups: Groups, batch: Integers, rng: np.random.Generator) -> Bags:
    starts, ends = groups.edges[batch], groups.edges[batch + 1]
    queries, others = rng.integers(starts, ends), rng.integers(starts, ends - 1)
    return groups.texts.take(np.concatenate([queries, others + (others >= queries)]))


class RowAdagrad(torch.optim.Optimizer):
    """AdaGrad with one accumulator for each row, so that a row's first step has the length `rate`."""

    def __init__(self, rows: Tensor, rate: float) -> None:
        super().__init__([rows], {"lr": rate})
        self.state[rows]["sum"] = rows.new_full((len(rows), 1), 1e-12)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (rows,) = group["params"]
        gradient, sums = rows.grad.coalesce(), self.state[rows]["sum"]
        used, values = gradient.indices()[0], gradient.values()
        sums[used] += values.square().sum(dim=1, keepdim=True)
        rows.index_add_(0, used, values * sums[used].rsqrt(), alpha=-group["lr"])


def contrast(
    title: str,
    rows: Floats,
    groups: Groups,
    draw: Draw,
    *,
    epochs: int,
    rate: float,
    temperature: float,
    rng: np.random.Generator,
    device: str = "cpu",
) -> tuple[Floats, list[float]]:
    """The new rows, and each step's loss. `rate` is a share of the mean length of a row."""
    table = Table(rows, device)

    def losses(batch: Integers) -> Tensor:
        queries, answers = functional.normalize(table(draw(groups, batch, rng))).chunk(2)
        right = torch.arange(len(batch), device=device)
        return functional.cross_entropy(queries @ answers.T / temperature, right, reduction="none")

    optimizer = RowAdagrad(table.rows, rate * float(np.linalg.norm(rows, axis=1).mean()))
    curve = descend(title, optimizer, losses, batches(len(groups), epochs, rng))
    return table.array(), curve
