"""From what callers pass to vocabulary codes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.chunks import END, NEEDS_CONTEXT, SEPARATOR, Chunks, Codes
from phrasemill.model.chunks import UNKNOWN as UNKNOWN
from phrasemill.model.file_keys import FileKeys, spaced
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import depends_on_context, name_parts, tokenize
from phrasemill.text.trees import Sentence
from phrasemill.text.vocabulary import Vocabulary

_UNIVERSAL_TAGS = frozenset(["NOUN", "PROPN", "ADJ", "VERB", "ADV", "ADP", "DET", "NUM", "PRON", "CCONJ"])
_UNCAPITALISED = re.compile(r"(?<![\w.&])[a-z]+\.(?!\S)")
_TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Phrase:
    """Text that is already tokenised. FCT uses Penn Treebank `tags` and the `head`'s index, if given."""

    tokens: Sequence[str]
    tags: Sequence[str] | None = None
    head: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tokens, str) or isinstance(self.tags, str):
            raise TypeError("tokens and tags are lists, as in Phrase(['red', 'car'], ['JJ', 'NN'])")
        if self.tags is not None and len(self.tags) != len(self.tokens):
            raise ValueError(f"{len(self.tokens)} tokens need as many tags, not {len(self.tags)}")
        if self.tags is not None and not _UNIVERSAL_TAGS.isdisjoint(self.tags):
            raise ValueError(f"{list(self.tags)} are not Penn Treebank tags, such as JJ and NN")
        if self.head is not None and not 0 <= self.head < len(self.tokens):
            raise ValueError(f"head must be from 0 to {len(self.tokens) - 1}, not {self.head}")


Text = str | Phrase | Sentence
"""Raw text, tokens, or a sentence from the parser."""


class Batch(NamedTuple):
    """Texts laid end to end: text `t` has the words from `offsets[t]` up to `offsets[t + 1]`."""

    texts: Sequence[Text]
    words: NDArray[np.int64]
    offsets: NDArray[np.int64]
    unknown: Sequence[str] = ()
    """The token behind each UNKNOWN of `words`."""

    def unknown_offsets(self) -> NDArray[np.intp]:
        return np.searchsorted(np.flatnonzero(self.words < 0), self.offsets)


class Coder:
    """Splits texts by the corpus's rules, and looks their tokens up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._file_keys = vocabulary if isinstance(vocabulary, FileKeys) else None
        self._chunks: Chunks | None = None

    def __reduce__(self) -> tuple[type, tuple[Vocabulary]]:
        return Coder, (self._vocabulary,)

    def _chunk_tokens(self, chunk: str) -> Sequence[str] | None:
        """None if they depend on the rest of the text."""
        tokens = tokenize(chunk)
        if depends_on_context(tokens) or self._may_be_read_otherwise(chunk, tokens):
            return None
        return self._known_parts(tokens)

    def _may_be_read_otherwise(self, chunk: str, tokens: list[str]) -> bool:
        if tokens == [chunk]:
            return self._file_keys is not None and self._file_keys.opens_phrase(chunk)
        return self._file_keys is not None or self.code(chunk) != UNKNOWN

    def tokens(self, text: Text) -> Sequence[str]:
        check_text(text)
        if not isinstance(text, str):
            return text.tokens
        # A word typed alone finds its row, even one that other rules than today's have made.
        word = text.strip()
        if (word if self._file_keys else word.lower()) in self._vocabulary.index:
            return [word]
        text = normalize(text)
        if self.code(text) != UNKNOWN:
            return [text]
        tokens = tokenize(text if self._file_keys else _UNCAPITALISED.sub(self._capitalised, text))
        if self._file_keys:
            tokens = self._file_keys.joined(tokens, text)
        return self._known_parts(tokens)

    def _capitalised(self, match: re.Match[str]) -> str:
        """A query is too short to show that `gen.` is an abbreviation, but the vocabulary can."""
        word = match[0]
        is_abbreviation = word in self._vocabulary.index and len(tokenize(word.capitalize())) == 1
        return word.capitalize() if is_abbreviation and len(tokenize(word)) > 1 else word

    def _known_parts(self, tokens: Sequence[str]) -> list[str]:
        """A model without `CD4+` or `gen.` reads them as `CD4 +` and `gen .`, if it has any of those."""
        found: list[str] = []
        for token in tokens:
            parts = [] if token.isalnum() or self.code(token) != UNKNOWN else name_parts(token)
            found += parts if any(self.code(part) != UNKNOWN for part in parts) else [token]
        return found

    def words(self, text: Text) -> list[str]:
        """The text's tokens, spelt as in the vocabulary's `keys`."""
        if self._file_keys:
            return [word for token in self.tokens(text) for word in spaced(token).lower().split(" ")]
        return [token.lower() for token in self.tokens(text)]

    def code(self, token: str) -> int:
        if self._file_keys:
            return self._file_keys.row(token)
        index = self._vocabulary.index
        code = index.get(token.lower())
        if code is None and not (token.isascii() and token.isalnum()):
            code = index.get(normalize(token).lower())
        return UNKNOWN if code is None else code

    def keys(self, phrases: Sequence[str]) -> Sequence[str]:
        """An inventory's phrases as their `words`, joined by spaces."""
        return phrases

    def unknown(self, texts: Sequence[Text]) -> list[list[str]]:
        """Each text's tokens that have no row."""
        batch = self.batch(texts)
        return [[*batch.unknown[start:end]] for start, end in pairwise(batch.unknown_offsets().tolist())]

    def batch(self, texts: Sequence[Text]) -> Batch:
        chunks = self._chunks
        if chunks is None or chunks.is_full:
            # A full one is not emptied, because another thread may be using it.
            chunks = self._chunks = Chunks(
                self._chunk_tokens, self.code, {} if self._file_keys else self._vocabulary.index
            )
        starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
        codes = np.concatenate([self._codes(texts[at : at + _TEXTS_AT_ONCE], chunks) for at in starts])
        is_end = codes == END
        offsets = np.zeros(len(texts) + 1, np.int64)
        offsets[1:] = is_end.nonzero()[0] - np.arange(len(texts))
        words = codes[~is_end]
        unknown = [*map(chunks.unknown.__getitem__, words[words < 0].tolist())]
        return Batch(texts, np.maximum(words, UNKNOWN, dtype=np.int64), offsets, unknown)

    def _codes(self, texts: Sequence[Text], chunks: Chunks) -> Codes:
        """Each text's are followed by END."""
        raw, not_raw = cast("Sequence[str]", texts), []
        if set(map(type, texts)) != {str}:
            not_raw = [row for row, text in enumerate(texts) if not isinstance(text, str)]
            raw = [text if isinstance(text, str) else "" for text in texts]
        # They are split and looked up as one string, so that no Python code runs for a text.
        joined = f" {SEPARATOR} ".join([*raw, ""])
        if joined.count(SEPARATOR) > len(texts):
            return self._codes([_without_separator(text) for text in texts], chunks)
        codes = chunks.of_text(joined)
        if not not_raw and NEEDS_CONTEXT not in codes:
            return codes
        # Texts of tokens, and those with a chunk that needs context, are coded whole.
        ends = np.flatnonzero(codes == END)
        unsettled = np.searchsorted(ends, np.flatnonzero(codes == NEEDS_CONTEXT)).tolist()
        edges, parts, done = [-1, *ends.tolist()], [], 0
        for row in sorted({*not_raw, *unsettled}):
            parts += [codes[done : edges[row] + 1], chunks.of_tokens(self.tokens(texts[row]))]
            done = edges[row + 1]
        return np.concatenate([*parts, codes[done:]])


def check_text(text: object) -> None:
    if not isinstance(text, Text):
        raise TypeError(f"expected a string or a Phrase, not {type(text).__name__}: {text!r:.60}")


def as_list(texts: Text | Iterable[Text]) -> list[Any]:
    """A lone item of a wrong type is listed too, and reported when it is tokenised."""
    # Iterating over one of these gives its headings.
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns"):
        remedy = "pass one column, as in table['text'], or a mapping's keys() or values()"
        raise TypeError(f"expected texts, not a {type(texts).__name__}: {remedy}")
    return [*texts] if isinstance(texts, Iterable) and not isinstance(texts, Text | bytes) else [texts]


def _without_separator(text: Text) -> Text:
    """Another character that normalising removes takes its place."""
    return text.replace(SEPARATOR, "\1") if isinstance(text, str) else text


def encode_words(
    texts: Sequence[Text], vocabulary: Vocabulary
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The `words` and `offsets` of a batch, for callers that compose in their own way."""
    return Coder(vocabulary).batch(texts)[1:3]
