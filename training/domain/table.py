"""What the steps share: texts as rows of the table, the table as a module, and the loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.model.tensors import Floats
from phrasemill.runtime.progress import progress_bar

Integers = NDArray[np.int64]

BATCH_SIZE = 256


def ranges(starts: Integers, ends: Integers) -> Integers:
    """All the numbers of each range in turn."""
    lengths = ends - starts
    numbers: Integers = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return numbers


@dataclass(frozen=True)
class Bags:
    """Text `t` is the sum of the rows `ids[offsets[t] : offsets[t + 1]]`."""

    ids: Integers
    offsets: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, texts: Integers) -> "Bags":
        starts, ends = self.offsets[texts], self.offsets[texts + 1]
        return Bags(self.ids[ranges(starts, ends)], np.concatenate([[0], np.cumsum(ends - starts)]))

    def joined(self, sizes: Integers) -> "Bags":
        """Runs of so many texts, each as one text."""
        return Bags(self.ids, self.offsets[np.concatenate([[0], np.cumsum(sizes)])])


class Table(nn.Module):
    def __init__(self, rows: Floats, device: str) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.tensor(rows, device=device))

    def forward(self, bags: Bags) -> Tensor:
        """[texts, dimension]. Each row is looked up once, which keeps the sparse gradient small."""
        distinct, places, offsets = (
            torch.from_numpy(numbers).to(self.rows.device)
            for numbers in (*np.unique(bags.ids, return_inverse=True), bags.offsets)
        )
        rows = functional.embedding(distinct, self.rows, sparse=True)
        return functional.embedding_bag(places, rows, offsets, mode="sum", include_last_offset=True)

    def array(self) -> Floats:
        return self.rows.detach().cpu().numpy()


def batches(count: int, epochs: int, rng: np.random.Generator) -> list[Integers]:
    """Of nearly equal sizes, so that none is too small to contrast."""
    parts = -(-count // BATCH_SIZE)
    return [
        batch for _ in range(epochs * bool(count)) for batch in np.array_split(rng.permutation(count), parts)
    ]


def descend(
    title: str,
    optimizer: torch.optim.Optimizer,
    losses_of: Callable[[Integers], Tensor],
    all_batches: Sequence[Integers],
) -> list[float]:
    """One step for each batch, on the sum of its losses. Gives each step's mean loss."""
    means = []
    with progress_bar(title, len(all_batches), "steps") as bar:
        for batch in all_batches:
            optimizer.zero_grad()
            (losses := losses_of(batch)).sum().backward()
            optimizer.step()
            means.append(losses.detach().mean().item())
            bar.update()
    return means
