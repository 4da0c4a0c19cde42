"""From what callers pass to vocabulary codes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from struct import Struct
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.file_keys import FileKeys, spaced
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import SPLIT_WORDS, depends_on_context, name_parts, tokenize
from phrasemill.text.trees import Sentence
from phrasemill.text.vocabulary import Vocabulary

UNKNOWN = -1
_END, _NEEDS_CONTEXT, _FIRST_UNKNOWN = -2, -3, -4
_SEPARATOR = "\0"
_MOST_CACHED, _MOST_UNKNOWN_CHARACTERS = 1 << 18, 1 << 22
_LONGEST_CACHED = 40
_UNIVERSAL_TAGS = frozenset(["NOUN", "PROPN", "ADJ", "VERB", "ADV", "ADP", "DET", "NUM", "PRON", "CCONJ"])
_UNCAPITALISED = re.compile(r"(?<![\w.&])[a-z]+\.(?!\S)")
_pack = Struct("=q").pack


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


class _Chunks(dict[str, bytes]):
    """The packed codes of each stretch between spaces, which spare most tokenising.

    Each unknown token has a negative code of its own, so that a batch can name them.
    """

    def __init__(self, coder: "Coder") -> None:
        super().__init__({_SEPARATOR: _pack(_END)})
        self._coder, self._new_codes, self._unknown_characters = coder, count(_FIRST_UNKNOWN, -1), 0
        self.unknown: dict[int, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self) > _MOST_CACHED or self._unknown_characters > _MOST_UNKNOWN_CHARACTERS

    def __missing__(self, chunk: str) -> bytes:
        tokens = self._coder.chunk_tokens(chunk)
        packed = _pack(_NEEDS_CONTEXT) if tokens is None else b"".join(map(self.packed, tokens))
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = packed
        return packed

    def packed(self, token: str) -> bytes:
        if (code := self._coder.code(token)) == UNKNOWN:
            code = next(self._new_codes)
            self.unknown[code] = token
            self._unknown_characters += len(token) + 8
        return _pack(code)


class Coder:
    """Splits texts by the corpus's rules, and looks their tokens up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._chunks = vocabulary, _Chunks(self)
        self._file_keys = vocabulary if isinstance(vocabulary, FileKeys) else None

    def __reduce__(self) -> tuple[type, tuple[Vocabulary]]:
        return Coder, (self._vocabulary,)

    def chunk_tokens(self, chunk: str) -> Sequence[str] | None:
        """None if they depend on the rest of the text."""
        is_plain = (
            chunk.isascii() and (chunk.isalpha() or chunk.isdigit()) and chunk.lower() not in SPLIT_WORDS
        )
        if is_plain and self._file_keys is None:
            return (chunk,)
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
        if self._chunks.is_full:
            self._chunks = _Chunks(self)  # Not emptied, because another thread may be using it.
        chunks = self._chunks
        raw, not_raw = cast("Sequence[str]", texts), []
        if set(map(type, texts)) != {str}:
            not_raw = [row for row, text in enumerate(texts) if not isinstance(text, str)]
            raw = [text if isinstance(text, str) else "" for text in texts]
        # The whole batch is split and looked up as one string, so that no Python code runs for a text.
        joined = f" {_SEPARATOR} ".join([*raw, ""])
        if joined.count(_SEPARATOR) > len(texts):
            return self.batch([_without_separator(text) for text in texts])
        codes = np.frombuffer(b"".join(map(chunks.__getitem__, joined.split())), np.int64)
        if not_raw or _NEEDS_CONTEXT in codes:
            codes = self._recode(texts, codes, not_raw, chunks)
        is_end = codes == _END
        offsets = np.zeros(len(texts) + 1, np.int64)
        offsets[1:] = is_end.nonzero()[0] - np.arange(len(texts))
        words = codes[~is_end]
        unknown = [*map(chunks.unknown.__getitem__, words[words < 0].tolist())]
        return Batch(texts, np.maximum(words, UNKNOWN), offsets, unknown)

    def _recode(
        self, texts: Sequence[Text], codes: NDArray[np.int64], rows: list[int], chunks: _Chunks
    ) -> NDArray[np.int64]:
        """Code whole, from their tokens, the texts of `rows` and those with a chunk that needs context."""
        ends = np.flatnonzero(codes == _END)
        unsettled = np.searchsorted(ends, np.flatnonzero(codes == _NEEDS_CONTEXT)).tolist()
        edges, pieces, done = [-1, *ends.tolist()], [], 0
        for row in sorted({*rows, *unsettled}):
            pieces += [codes[done : edges[row] + 1].tobytes(), *map(chunks.packed, self.tokens(texts[row]))]
            done = edges[row + 1]
        return np.frombuffer(b"".join([*pieces, codes[done:].tobytes()]), np.int64)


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
    return text.replace(_SEPARATOR, "\1") if isinstance(text, str) else text


def encode_words(
    texts: Sequence[Text], vocabulary: Vocabulary
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The `words` and `offsets` of a batch, for callers that compose in their own way."""
    return Coder(vocabulary).batch(texts)[1:3]
