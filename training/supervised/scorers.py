"""How alike a model finds two items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phrasemill.model.search import scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.training.supervised.examples import Items


class Scorer(Protocol):
    def score(self, firsts: Items, seconds: Items) -> Floats:
        """For each pair, what decisions are taken on."""

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        """For each pair, what rankings and correlations use."""

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        """For each first item, its `similarity` to every candidate."""


def row_products(firsts: Floats, seconds: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", firsts, seconds)
    return products


@dataclass(frozen=True)
class VectorScorer:
    """Similarity is cosine. A model trained on the task decides by the inner product, as in training."""

    encode: Callable[[Items], Floats]  # gives new arrays
    is_trained: bool = False

    def _unit(self, items: Items) -> Floats:
        return scale_to_unit(self.encode(items))

    def score(self, firsts: Items, seconds: Items) -> Floats:
        encode = self.encode if self.is_trained else self._unit
        return row_products(encode(firsts), encode(seconds))

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        return row_products(self._unit(firsts), self._unit(seconds))

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        return score_rows(self._unit(firsts), self._unit(candidates))
