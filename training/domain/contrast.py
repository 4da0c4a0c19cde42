"""Step 3: a sentence must find the rest of its passage among those of its batch.

Tuning is the same step, in which a name must find a synonym.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from phrasemill.model.tensors import Floats
from phrasemill.training.domain.table import Bags, Integers, Table, batches, descend, ranges

_KEPT = 0.8
_ZIPF, _RANK_OF_OTHERS = 0.08, 100_000
_HALF_NOVEL = 10


def novelty(uses: Integers, ranks: Integers) -> Floats:
    """From 0 to 1, how far the corpus's use of each row outweighs that of general English.

    The teacher already knows general words, and passages would only blur them into their topics. Its pieces
    are listed roughly commonest first, so Zipf's law gives their general frequency.
    """
    ratios = uses / uses.sum() * np.where(ranks > 0, ranks, _RANK_OF_OTHERS) / _ZIPF
    return np.asarray(ratios / (ratios + _HALF_NOVEL), np.float32)


def prose_shares(in_passages: Integers, uses: NDArray[np.float64]) -> Floats:
    """From 0 to 1, how far each row, and the corpus as a whole, is running text rather than names.

    Passages pull a word towards its topic, which helps to find a document and harms in matching a name.
    """
    own, whole = in_passages / np.maximum(uses, 1e-9), in_passages.sum() / uses.sum()
    return np.asarray(np.minimum(own, 1) * np.sqrt(min(whole, 1)), np.float32)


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


def thinned(draw: Draw) -> Draw:
    """Each use of a row is dropped at random, so that no one word decides.

    Of a row's n uses in a text, a number in proportion to √n stays, as in a document that is indexed.
    """

    def thinning(groups: Groups, batch: Integers, rng: np.random.Generator) -> Bags:
        bags = draw(groups, batch, rng)
        texts = np.repeat(np.arange(len(bags)), np.diff(bags.offsets))
        _, places, counts = np.unique(bags.ids * len(bags) + texts, return_inverse=True, return_counts=True)
        is_kept = rng.random(len(texts)) < _KEPT / np.sqrt(counts[places])
        is_kept |= np.bincount(texts, is_kept, len(bags))[texts] == 0
        return Bags(bags.ids[is_kept], np.concatenate([[0], is_kept.cumsum()])[bags.offsets])

    return thinning


def one_and_another(groups: Groups, batch: Integers, rng: np.random.Generator) -> Bags:
    starts, ends = groups.edges[batch], groups.edges[batch + 1]
    queries, others = rng.integers(starts, ends), rng.integers(starts, ends - 1)
    return groups.texts.take(np.concatenate([queries, others + (others >= queries)]))


Related = Callable[[Integers], NDArray[np.bool_]]
"""For a batch of groups, [groups, groups]: where one's answer is not a wrong answer for another's query."""


def sharing_a_text(groups: Sequence[Sequence[str]]) -> Related:
    """Groups are not merged instead, because one ambiguous name would then join unrelated meanings."""
    numbers: dict[str, int] = {}
    texts = [numbers.setdefault(text.casefold(), len(numbers)) for group in groups for text in group]
    members = sparse.csr_array((np.ones(len(texts)), texts, np.cumsum([0, *map(len, groups)])))

    def related(batch: Integers) -> NDArray[np.bool_]:
        shared: NDArray[np.bool_] = (members[batch] @ members[batch].T).toarray() > 0
        np.fill_diagonal(shared, False)
        return shared

    return related


class RowAdagrad(torch.optim.Optimizer):
    """AdaGrad with one accumulator for each row, so that a row's first step has the length of its rate."""

    def __init__(self, rows: Tensor, rate: float | Floats) -> None:
        super().__init__([rows], {})
        self.state[rows]["rate"] = torch.as_tensor(rate).to(rows).expand(len(rows))[:, None]
        self.state[rows]["sum"] = rows.new_full((len(rows), 1), 1e-12)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (rows,) = group["params"]
        gradient, sums = rows.grad.coalesce(), self.state[rows]["sum"]
        used, values = gradient.indices()[0], gradient.values()
        sums[used] += values.square().sum(dim=1, keepdim=True)
        rows.index_add_(0, used, values * (self.state[rows]["rate"][used] * sums[used].rsqrt()), alpha=-1)


def contrast(
    title: str,
    rows: Floats,
    groups: Groups,
    draw: Draw,
    *,
    epochs: int,
    rate: float | Floats,
    temperature: float,
    rng: np.random.Generator,
    device: str = "cpu",
    related: Related | None = None,
) -> tuple[Floats, list[float]]:
    """The new rows, and each step's loss. `rate`, for all rows or for each, is in mean row lengths."""
    table = Table(rows, device)

    def losses(batch: Integers) -> Tensor:
        queries, answers = functional.normalize(table(draw(groups, batch, rng))).chunk(2)
        scores = queries @ answers.T / temperature
        if related:
            scores = scores.masked_fill(torch.from_numpy(related(batch)).to(device), -torch.inf)
        return functional.cross_entropy(scores, torch.arange(len(batch), device=device), reduction="none")

    optimizer = RowAdagrad(table.rows, rate * float(np.linalg.norm(rows, axis=1).mean()))
    curve = descend(title, optimizer, losses, batches(len(groups), epochs, rng))
    return table.array(), curve
