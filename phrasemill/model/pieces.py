"""The tokenizer of a `pieces` model: BERT's normaliser and word splitting, then WordPiece over the rows.

It is one Hugging Face definition, which model2vec's engine runs here and which is exported unchanged. That
engine is only fast for plain WordPiece, which drops a word that it cannot spell. So every character is a
token, and those without a row of their own share the spare rows. All of this is part of the model format.
"""

import json
import re
import string
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from model2vec_rs import Tokenizer
from numpy.typing import NDArray

from phrasemill.text.normalization import normalize

CONTINUATION = "##"
UNKNOWN_PIECE = "[UNK]"
_REPLACEMENT = "\ufffd"
_LOWER_CASE = string.ascii_lowercase + string.digits
_SPARES = [f"[spare{number}]" for number in range(1021)]
BASE_PIECES = (
    *_LOWER_CASE,
    *string.punctuation,
    *(CONTINUATION + character for character in _LOWER_CASE),
    _REPLACEMENT,
    UNKNOWN_PIECE,
    *_SPARES,
)
"""Rows that every model must have. Those in square brackets are not text, so no teacher knows them."""

# Longer words are cut into parts, because WordPiece's time grows with the cube of a word's length.
_LONGEST_WORD = 100
# The blocks of Unicode 16, less Hangul's syllables, which are decomposed, and those for private use.
_WITHIN_WORDS = (
    "A1-33FF 4DC0-4DFF A000-ABFF D7B0-D7FF FB00-FFFC 10000-1254F 12F90-1467F 16100-1613F 16800-18D7F "
    "1AFF0-1B2FF 1BC00-1BCAF 1CC00-1DAAF 1DF00-1E95F 1EC70-1EEFF 1F000-1FBFF 2B820-2B91F 2CEB0-2EE5F "
    "30000-323AF"
)
# BERT makes each of these ideographs a word.
_ALONE = "3400-4DBF 4E00-9FFF FA0E-FA29 20000-2A6DF 2A700-2B81F 2B920-2CEAF"
_FIRST_STAND_IN = 0x20000
# The corpus has only the plain forms of these marks.
_PLAIN_MARKS = {**dict.fromkeys("‘’‚‛`", "'"), **dict.fromkeys("“”„‟", '"'), "‐": "-", "‑": "-", "…": "."}
_SURROGATE = re.compile("[\ud800-\udfff]")

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]


def check_pieces(pieces: Sequence[str]) -> None:
    distinct = set(pieces)
    if len(distinct) < len(pieces):
        raise ValueError("a piece has two rows")
    if missing := [piece for piece in BASE_PIECES if piece not in distinct]:
        raise ValueError(f"{len(missing)} of the base pieces have no row, such as {missing[0]}")


def is_whole_word(piece: str) -> bool:
    return len(piece) == 1 or not piece.startswith((CONTINUATION, "["))


def _characters(ranges: str) -> list[str]:
    edges = ([int(edge, 16) for edge in span.split("-")] for span in ranges.split())
    return [chr(code) for first, last in edges for code in range(first, last + 1)]


class PieceTokenizer:
    """The first tokens are the pieces, in order. The rest are the characters that they lack."""

    def __init__(self, pieces: Sequence[str]) -> None:
        check_pieces(pieces)
        self._pieces = pieces

    def __reduce__(self) -> tuple[type, tuple[Sequence[str]]]:
        return PieceTokenizer, (self._pieces,)

    @cached_property
    def _tokens(self) -> list[str]:
        within = _characters(_WITHIN_WORDS)
        continuing = [CONTINUATION + character for character in within]
        return [*dict.fromkeys([*self._pieces, *within, *continuing, *_characters(_ALONE)])]

    @cached_property
    def token_rows(self) -> NDArray[np.int64]:
        """The row of each token."""
        tokens, count = self._tokens, len(self._pieces)
        index = dict(zip(self._pieces, range(count), strict=True))
        spares = np.array([index[piece] for piece in _SPARES])
        codes = np.array([ord(token[-1]) for token in tokens[count:]])
        rows = np.concatenate([np.arange(count), spares[codes % len(spares)]])
        for mark, plain in _PLAIN_MARKS.items():
            rows[tokens.index(mark)] = index[plain]
        return rows

    def definition(self) -> str:
        """The text of a `tokenizer.json`."""
        vocabulary = dict(zip(self._tokens, range(len(self._tokens)), strict=True))
        steps = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], True)
        flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
        splitters = [{"type": "BertPreTokenizer"}, {"type": "FixedLength", "length": _LONGEST_WORD}]
        parts = {
            "version": "1.0",
            # The normaliser would delete it.
            "added_tokens": [{"id": vocabulary[_REPLACEMENT], "content": _REPLACEMENT, **flags}],
            "normalizer": {"type": "BertNormalizer", **steps},
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": splitters},
            "decoder": {"type": "WordPiece", "prefix": CONTINUATION, "cleanup": True},
            "model": {
                "type": "WordPiece",
                "unk_token": UNKNOWN_PIECE,
                "continuing_subword_prefix": CONTINUATION,
                "max_input_chars_per_word": _LONGEST_WORD,
                "vocab": vocabulary,
            },
        }
        return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))

    @cached_property
    def engine(self) -> Tokenizer:
        return Tokenizer.from_str(self.definition())

    def token_ids(self, texts: Sequence[str]) -> tuple[Sequence[str], Ids, Offsets]:
        """The texts as the engine must be given them, and their tokens."""
        try:
            ids, offsets = self.engine.tokenize(texts)
        except (UnicodeEncodeError, TypeError):
            texts = [_SURROGATE.sub(_REPLACEMENT, text) for text in texts]
            ids, offsets = self.engine.tokenize(texts)
        empty = np.flatnonzero(offsets[1:] == offsets[:-1]).tolist()
        if unspelt := {row: _stand_ins(texts[row]) for row in empty if normalize(texts[row])}:
            return self.token_ids([unspelt.get(row, text) for row, text in enumerate(texts)])
        return texts, ids, offsets

    def rows(self, texts: Sequence[str]) -> tuple[NDArray[np.int64], Offsets]:
        """Text `t` is the sum of the rows `ids[offsets[t] : offsets[t + 1]]`. Only a blank text has none."""
        _, ids, offsets = self.token_ids(texts)
        return self.token_rows[ids], offsets

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        _, ids, offsets = self.token_ids(texts)
        parts = self._spellings[ids].tolist()
        return ["".join(parts[start:end]).split(" ")[1:] for start, end in pairwise(offsets.tolist())]

    @cached_property
    def _spellings(self) -> NDArray[np.object_]:
        """What each token adds to a text, in which a space opens each word."""
        plain = map(_PLAIN_MARKS.get, self._tokens, self._tokens)
        return np.array([token[2:] if token[:2] == CONTINUATION else f" {token}" for token in plain], object)


def _stand_ins(text: str) -> str:
    """For a text that the normaliser empties, such as a bare accent: characters that have spare rows."""
    return "".join(chr(_FIRST_STAND_IN + ord(character) % len(_SPARES)) for character in normalize(text))


@cache
def _speller() -> PieceTokenizer:
    return PieceTokenizer(BASE_PIECES)


def split_words(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words as WordPiece is given them: in lower case, without accents, and each mark alone."""
    return _speller().words(texts)
