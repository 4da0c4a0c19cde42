"""The plain sum, on which the other kinds build."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.composition import compose
from phrasemill.model.queries import Batch, Coder, Text
from phrasemill.model.search import scale_to_unit
from phrasemill.model.spelling import Speller, SpeltWords, spelt_vectors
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
    version = 1
    """The oldest format that has this kind."""
    is_plain_sum = True
    weighs_dimensions = False
    """If so, its rows cannot be rotated before they are composed."""
    unlike_model2vec = "it splits text by the corpus's token rules, which no Hugging Face tokenizer follows"
    """Why it cannot be exported to model2vec. Empty if it can."""
    needs_known_words = True
    """A text whose content words are all unknown is not searched with."""

    def __init__(
        self,
        tensors: Tensors,
        vocabulary: Vocabulary,
        info: Mapping[str, Any],
        composition: Composition = None,
    ) -> None:
        self.tensors, self.vocabulary, self.coder = tensors, vocabulary, Coder(vocabulary)
        self._spell = self.speller(tensors, info)
        self._spelt = SpeltWords(self._spell, tensors["input"].shape[1]) if self._spell else None

    @staticmethod
    def speller(tensors: Tensors, info: Mapping[str, Any]) -> Speller | None:
        return partial(spelt_vectors, tensors) if "spelling_keys" in tensors else None

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        """Of the tensors that it needs besides the word vectors."""
        return {}

    @staticmethod
    def check(tensors: Tensors, vocabulary: Vocabulary) -> None:
        """Raises ValueError for any other fault of the tensors."""

    @staticmethod
    def loading(info: Mapping[str, Any]) -> str:
        """What `load` needs after the folder, as the model's card shows it."""
        return ""

    @staticmethod
    def unknown_word(tensors: Tensors) -> str:
        """What becomes of one, as the model's card says it."""
        return "is known by its spelling" if "spelling_keys" in tensors else "adds nothing"

    def listed_rows(self) -> NDArray[np.intp]:
        """Of the words that may be neighbours, and are exported."""
        return np.arange(len(self.vocabulary))

    def encode(self, texts: Sequence[Text], batch_size: int, normalize: bool) -> Floats:
        vectors = np.zeros((len(texts), self.tensors["input"].shape[1]), np.float32)
        for start in range(0, len(texts), batch_size):
            batch, out = (
                self.coder.batch(texts[start : start + batch_size]),
                vectors[start : start + batch_size],
            )
            self.compose(batch, out)
            if batch.unknown and self._spelt:
                self._spelt.add(batch, out)
        return scale_to_unit(vectors) if normalize else vectors

    def parts(self, text: Text) -> tuple[Floats, Parts]:
        """Each token's own vector, and what it adds to the text's."""
        batch = self.coder.batch([text])
        vectors = self.tensors["input"][batch.words]
        vectors[batch.words < 0] = self._spell(batch.unknown) if self._spell else 0
        return vectors, self.weighted(batch, vectors) if len(vectors) > 1 else Parts(vectors)

    def compose(self, batch: Batch, out: Floats) -> None:
        """Fill `out`, which starts as zeros, with a row for each text, from its known words."""
        compose(self.tensors["input"], batch, None, out)

    def weighted(self, batch: Batch, vectors: Floats) -> Parts:
        """For one text of two words or more, given those words' own vectors."""
        return Parts(vectors)


def along(part: Floats, whole: Floats) -> float:
    """The multiple of `whole` that is nearest to `part`. Being linear, it splits a sum into its terms."""
    length = float(whole @ whole)
    return float(part @ whole) / length + 0.0 if length else 0.0
