"""What a method of scoring is given, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation.items import Item
from phrasemill.evaluation.scores import Policy
from phrasemill.evaluation.statistics import Floats, Metric
from phrasemill.model.search import scale_to_unit
from phrasemill.text.vocabulary import Vocabulary

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    """A model, or a baseline that makes sentence vectors in another way."""

    def encode(self, texts: Sequence[str], /) -> Vectors: ...

    def unknown_words(self, text: str, /) -> Sequence[str]: ...


class Lexicon(Protocol):
    """What an encoder must have as well to answer analogies: the words to search."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def word_vectors(self) -> Vectors: ...


class Outcome(NamedTuple):
    """One entry for each scored item. A prediction of NaN leaves its item out, for every model."""

    predicted: Floats
    gold: Floats
    note: str = ""  # for the table, if this row is not scored as the others are; it follows the row's name


class Measure(NamedTuple):
    name: str
    metric: Metric


Fitted = Callable[[str], Outcome | None]
"""From a split's name to the outcome there."""


class Method(NamedTuple):
    """`predict` takes a benchmark's items and the split to score. It gives None if it knows too few words."""

    predict: Callable[[Encoder, Sequence[Item], str], Outcome | None]
    measure: Measure
    policy: Policy
    candidates: int = 0  # so many of the commonest words join the items, the same for every row
    reads_vocabulary: bool = False  # it searches all of a `Lexicon`
    fit: Callable[[Encoder, Sequence[Item]], Fitted] | None = None  # the part of `predict` that splits share

    @property
    def searches_words(self) -> bool:
        return self.reads_vocabulary or self.candidates > 0


def encode_distinct(encoder: Encoder, items: Sequence[Item]) -> tuple[Vectors, NDArray[np.intp]]:
    """The distinct texts' vectors, from one call, and their rows as [items, texts of an item]."""
    rows: dict[str, int] = {}
    positions = [[rows.setdefault(text, len(rows)) for text in item.texts] for item in items]
    return encoder.encode(list(rows)), np.array(positions, np.intp)


def encode_items(encoder: Encoder, items: Sequence[Item]) -> Vectors:
    """Unit vectors [items, texts of an item, dimension]."""
    vectors, positions = encode_distinct(encoder, items)
    return scale_to_unit(vectors[positions])
