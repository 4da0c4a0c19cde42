"""Training examples: a source and its candidates, each an item.

An item is one integer: negative for an unknown word, a vocabulary code for a lone word, and the
vocabulary's size plus its number for a phrase.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.tensors import Floats
from phrasemill.text.features import Integers
from phrasemill.training.sampling import NoiseSampler

Items = NDArray[np.int32]


class PairBatch(NamedTuple):
    items: Items  # [examples, 1 + candidates]: the source comes first
    labels: Floats | None  # [examples, candidates] for a sigmoid each; None for a softmax won by the first


@dataclass(frozen=True)
class Noise:
    """`sampler` draws places in the sorted `items`."""

    items: Items
    sampler: NoiseSampler
    count: int


@dataclass(frozen=True)
class PairExamples:
    """With `labels`, the logistic objective. With `noise`, NCE: each example is a source and its target."""

    items: Items
    labels: Floats | None
    noise: Noise | None

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Integers | slice) -> "PairExamples":
        return replace(
            self, items=self.items[rows], labels=None if self.labels is None else self.labels[rows]
        )

    def batch(self, part: slice, rng: np.random.Generator) -> PairBatch:
        own = self.take(part)
        if not self.noise:
            return PairBatch(own.items, own.labels)
        places = np.searchsorted(self.noise.items, own.items[:, 1]).astype(np.int32)
        candidates = self.noise.items[self.noise.sampler.draw_against(places, self.noise.count, rng)]
        return PairBatch(np.concatenate([own.items[:, :1], candidates], axis=1), None)
