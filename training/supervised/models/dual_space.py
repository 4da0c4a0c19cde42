"""Turney's Dual Space, from the two spaces that the `count` stage makes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.search import scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.records.rows import EXCLUDES_COMPONENTS, Row
from phrasemill.text.features import Phrases
from phrasemill.training.supervised.examples import Items
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.scorers import row_products
from phrasemill.training.supervised.tuning import NotRunError, Tuned
from phrasemill.workspace import layout

_FACTORS, _POWERS = (100, 300, 500), (-1.0, -0.5, 0.0, 0.5, 1.0)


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
    excludes_components: bool = True
    """Turney's rule that a bigram is unlike its own words. It suits his questions, and not paraphrases."""

    def _words(self, bigrams: Items) -> tuple[Items, Items]:
        starts = self.phrases.offsets[bigrams - (len(self.domain) - 1)]
        return self.phrases.words[starts].astype(np.int32), self.phrases.words[starts + 1].astype(np.int32)

    def _mean(self, first: Floats, second: Floats, third: Floats, is_component: NDArray[np.bool_]) -> Floats:
        is_allowed = ~(is_component & self.excludes_components)
        mean: Floats = np.cbrt(first.clip(0) * second.clip(0) * third.clip(0) * is_allowed)
        return mean

    def similarity(self, firsts: Items, seconds: Items) -> Floats:
        modifiers, heads = self._words(firsts)
        factors = ((self.domain, modifiers), (self.domain, heads), (self.function, heads))
        first, second, third = (row_products(space[words], space[seconds]) for space, words in factors)
        return self._mean(first, second, third, (seconds == modifiers) | (seconds == heads))

    score = similarity

    def similarities(self, firsts: Items, candidates: Items) -> Iterator[Floats]:
        modifiers, heads = self._words(firsts)
        factors = ((self.domain, modifiers), (self.domain, heads), (self.function, heads))
        cosines = (score_rows(space[words], space[candidates]) for space, words in factors)
        for modifier, head, first, second, third in zip(modifiers, heads, *cosines, strict=True):
            yield self._mean(first, second, third, (candidates == modifier) | (candidates == head))


def fit(experiment: Experiment, row: Row) -> Tuned:
    """The rule for components is chosen, then the factors and power of one space, then the other's."""
    task = experiment.task
    if not task.is_bigram_to_word:
        raise NotRunError("it is defined for a bigram and a word only")
    spaces = {name: read_model(layout.WEIGHTS / str(row.start) / name) for name in ("domain", "function")}
    chosen = dict.fromkeys(spaces, (_FACTORS[1], 0.0))
    domain, function = (dual_space_vectors(space, *chosen[name]) for name, space in spaces.items())
    rules = (DualSpaceScorer(domain, function, task.phrases, excludes) for excludes in (True, False))
    best, scorer = -np.inf, max(rules, key=experiment.tuner.mean_score)
    for name, (factors, power) in product(spaces, product(_FACTORS, _POWERS)):
        vectors = dual_space_vectors(spaces[name], factors, power)
        tried = replace(scorer, domain=vectors) if name == "domain" else replace(scorer, function=vectors)
        if (score := experiment.tuner.mean_score(tried)) > best:
            best, scorer, chosen[name] = score, tried, (factors, power)
    choice = {
        f"{name} {key}": value for name in spaces for key, value in zip("kp", chosen[name], strict=True)
    }
    choice[EXCLUDES_COMPONENTS] = int(scorer.excludes_components)
    return Tuned(scorer, choice, best if np.isfinite(best) else None, has_dimension=False)
