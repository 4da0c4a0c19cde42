"""How alike a model finds two items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.folder import SavedModel
from phrasemill.model.search import scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.text.features import Phrases
from phrasemill.training.pairs.examples import Items


class Scorer(Protocol):
    def score(self, firsts: Items, seconds: Items) -> Floats:
        """For each pair, what decisions are taken on."""

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        """For each pair, what rankings and correlations use."""

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        """For each first item, its `similarity` to every candidate."""


def _products(firsts: Floats, seconds: Floats) -> Floats:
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
        return _products(encode(firsts), encode(seconds))

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        return _products(self._unit(firsts), self._unit(seconds))

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        return score_rows(self._unit(firsts), self._unit(candidates))


def dual_space_vectors(space: SavedModel, factors: int, power: float) -> Floats:
    """Unit rows of U_k Σ_k^p, then a row of zeros for unknown words."""
    scaled = space.tensors["input"][:, :factors] * space.tensors["singular_values"][:factors] ** np.float32(
        power
    )
    return np.pad(scale_to_unit(scaled), ((0, 1), (0, 0)))


@dataclass(frozen=True)
class DualSpaceScorer:
    """Turney (2012): a word is like a bigram if it shares both words' domain and the head's function."""

    domain: Floats
    function: Floats
    phrases: Phrases

    def _words(self, bigrams: Items) -> tuple[Items, Items]:
        starts = self.phrases.offsets[bigrams - (len(self.domain) - 1)]
        return self.phrases.words[starts].astype(np.int32), self.phrases.words[starts + 1].astype(np.int32)

    @staticmethod
    def _mean(first: Floats, second: Floats, third: Floats, is_component: NDArray[np.bool_]) -> Floats:
        mean: Floats = np.cbrt(first.clip(0) * second.clip(0) * third.clip(0) * ~is_component)
        return mean

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        modifiers, heads = self._words(firsts)
        factors = ((self.domain, modifiers), (self.domain, heads), (self.function, heads))
        first, second, third = (_products(space[words], space[seconds]) for space, words in factors)
        return self._mean(first, second, third, (seconds == modifiers) | (seconds == heads))

    score = similarity

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        modifiers, heads = self._words(firsts)
        factors = ((self.domain, modifiers), (self.domain, heads), (self.function, heads))
        cosines = (score_rows(space[words], space[candidates]) for space, words in factors)
        for modifier, head, first, second, third in zip(modifiers, heads, *cosines, strict=True):
            yield self._mean(first, second, third, (candidates == modifier) | (candidates == head))
