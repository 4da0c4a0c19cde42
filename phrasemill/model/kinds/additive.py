"""The plain sum, on which the other kinds build."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from phrasemill.model.composition import compose
from phrasemill.model.queries import Batch
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import Phrases
from phrasemill.text.vocabulary import Vocabulary

Composition = Callable[..., object] | None
"""A class that the caller passes in. Only a kind that has no code of ours uses it."""
Shapes = dict[str, tuple[str, tuple[int, ...]]]
"""Each tensor's type and shape."""


class Parts(NamedTuple):
    """A text's vector, word by word."""

    vectors: Floats
    features: Mapping[int, Iterable[tuple[str, float]]] = {}  # by position: what made the word's weight
    tagged: Phrases | None = None


class Additive:
    kind = "additive"
    description = "A phrase's vector is the sum of its words' vectors."
    is_plain_sum = True

    def __init__(
        self,
        tensors: Tensors,
        vocabulary: Vocabulary,
        info: Mapping[str, Any],
        composition: Composition = None,
    ) -> None:
        self.tensors, self.vocabulary = tensors, vocabulary

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        """Of the tensors that it needs besides the word vectors."""
        return {}

    @staticmethod
    def check(tensors: Tensors) -> None:
        """Raises ValueError for any other fault of the tensors."""

    @staticmethod
    def loading(info: Mapping[str, Any]) -> str:
        """What `load` needs after the folder, as the model's card shows it."""
        return ""

    def compose(self, batch: Batch, out: Floats) -> None:
        """Fill `out`, which starts as zeros, with a row for each text."""
        compose(self.tensors["input"], batch, None, out)

    def parts(self, batch: Batch, vectors: Floats) -> Parts:
        """For one text of two words or more, given those words' own vectors."""
        return Parts(vectors)


def along(part: Floats, whole: Floats) -> float:
    """The multiple of `whole` that is nearest to `part`. Being linear, it splits a sum into its terms."""
    length = float(whole @ whole)
    return float(part @ whole) / length + 0.0 if length else 0.0
