"""One table of words and word pieces, which spell any string. model2vec's engine averages its rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.kinds.additive import Additive, Parts
from phrasemill.model.pieces import PieceTokenizer, check_pieces, is_whole_word, split_words
from phrasemill.model.queries import UNKNOWN, Phrase, Text, check_text
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.vocabulary import Vocabulary


class PieceVocabulary(Vocabulary):
    """Its `words` are all the rows. Only the whole words among them are keys."""

    @cached_property
    def rows_by_key(self) -> dict[str, int]:
        return {word: row for word, row in self.index.items() if is_whole_word(word)}


class PieceCoder:
    """A word is unknown if it has no row of its own, and is spelt from pieces."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def words(self, text: Text) -> list[str]:
        return split_words([_as_string(text)])[0]

    tokens = words

    def code(self, token: str) -> int:
        return self._vocabulary.index.get(token, UNKNOWN)

    def keys(self, phrases: Sequence[str]) -> list[str]:
        return [*map(" ".join, split_words(_as_strings([Phrase(p.split(" ")) for p in phrases])))]

    def unknown(self, texts: Sequence[Text]) -> list[list[str]]:
        index = self._vocabulary.index
        return [[word for word in own if word not in index] for own in split_words(_as_strings(texts))]


class Pieces(Additive):
    kind = "pieces"
    description = "A text's vector is the mean of the rows of its words, or of the pieces that spell them."
    version = 2
    unlike_model2vec = ""
    needs_known_words = False
    coder: PieceCoder  # type: ignore[assignment]

    def __init__(self, tensors: Tensors, vocabulary: Vocabulary, *rest: Any) -> None:
        self.tensors = tensors
        self.vocabulary = PieceVocabulary(vocabulary.words, vocabulary.counts, vocabulary.tags)
        self.coder = PieceCoder(self.vocabulary)
        self._tokenizer = PieceTokenizer(vocabulary.words, tensors["input"])

    @staticmethod
    def check(tensors: Tensors, vocabulary: Vocabulary) -> None:
        check_pieces(vocabulary.words)

    @staticmethod
    def unknown_word(tensors: Tensors) -> str:
        return "is spelt from word pieces"

    def listed_rows(self) -> NDArray[np.intp]:
        """The whole words that the corpus has."""
        rows = np.fromiter(self.vocabulary.rows_by_key.values(), np.intp)
        return rows[self.vocabulary.counts[rows] > 0]

    def encode(self, texts: Sequence[Text], batch_size: int, normalize: bool) -> Floats:
        """The engine holds one text's pieces at a time, so batches would only add a copy."""
        return self._tokenizer.means(_as_strings(texts), normalize)

    def parts(self, text: Text) -> tuple[Floats, Parts]:
        words = self.coder.words(text)
        vectors, sizes = (
            self._tokenizer.means(words, normalize=False),
            np.diff(self._tokenizer.rows(words)[1]),
        )
        return vectors, Parts(vectors * (sizes / max(sizes.sum(), 1)).astype(np.float32)[:, None])


def _as_strings(texts: Sequence[Text]) -> Sequence[Any]:
    return texts if set(map(type, texts)) == {str} else [*map(_as_string, texts)]


def _as_string(text: Text) -> str:
    """Our other clitics open with a mark, so they are split in the same way when attached."""
    check_text(text)
    return str(text) if isinstance(text, str) else " ".join(text.tokens).replace(" n't", "n't")
