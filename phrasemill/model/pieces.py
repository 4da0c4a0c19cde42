"""The tokenizer of a `pieces` model: BERT's normaliser and word splitting, then WordPiece over the rows.

It is one Hugging Face definition, which model2vec's engine runs. That engine is only fast for plain
WordPiece, which drops a word that it cannot spell. So the few words that have a character without a row are
spelt here, and that character takes a spare row. An export lists every such character as a token.
All of this is part of the model format.
"""

import json
import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress, count, filterfalse, pairwise
from operator import not_

import numpy as np
from model2vec_rs import StaticModel, Tokenizer
from numpy.typing import NDArray

from phrasemill.model.composition import add_rows
from phrasemill.model.search import scale_to_unit
from phrasemill.model.tensors import Floats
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

PLAIN_MARKS = {**dict.fromkeys("‘’‚‛", "'"), **dict.fromkeys("“”„‟", '"'), "‐": "-", "‑": "-", "…": "."}
"""The corpus has only the plain forms, so those rows serve for both."""

# Longer words are cut into parts, because WordPiece's time grows with the cube of a word's length.
_LONGEST_WORD = 100
_RESPELT = re.compile(f"[{''.join(PLAIN_MARKS)}\\ud800-\\udfff]")
# Latin, Greek, Cyrillic and common signs, which Python and the engine normalise alike.
_FAMILIAR = [(0xA1, 0x250), (0x386, 0x460), (0x1E00, 0x1F00), (0x2012, 0x2300), (0x27E6, 0x27F0)]
_INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\ufeff"

Integers = NDArray[np.int64]


def check_pieces(pieces: Sequence[str]) -> None:
    distinct = set(pieces)
    if len(distinct) < len(pieces):
        raise ValueError("a piece has two rows")
    if missing := [piece for piece in BASE_PIECES if piece not in distinct]:
        raise ValueError(f"{len(missing)} of the base pieces have no row, such as {missing[0]}")


def is_whole_word(piece: str) -> bool:
    return len(piece) == 1 or not piece.startswith((CONTINUATION, "["))


def spare_piece(character: str) -> str:
    return _SPARES[ord(character) % len(_SPARES)]


def definition(tokens: Iterable[str]) -> str:
    """The text of a `tokenizer.json`, which numbers the tokens in order."""
    vocabulary = dict(zip(tokens, count()))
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


def _respelt(text: str) -> str:
    """With plain marks, and without lone surrogates, which the engine refuses."""
    return (
        text if text.isascii() else _RESPELT.sub(lambda found: PLAIN_MARKS.get(found[0], _REPLACEMENT), text)
    )


def split_words(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words as WordPiece is given them: in lower case, without accents, and each mark alone."""
    plain = [*map(_respelt, texts)]
    return [own or _bare_words(text) for own, text in zip(_normal_words(plain), plain, strict=True)]


def _normal_words(texts: Sequence[str]) -> list[list[str]]:
    tokenizer, spellings = _speller(frozenset("".join(filterfalse(str.isascii, texts))))
    ids, offsets = tokenizer.tokenize(texts)
    parts = spellings[ids].tolist()
    return ["".join(parts[start:end]).split(" ")[1:] for start, end in pairwise(offsets.tolist())]


def _bare_words(text: str) -> list[str]:
    """For a text that the normaliser empties, such as a bare accent or a character for private use."""
    return normalize(text).split()


@lru_cache(maxsize=4)
def _speller(characters: frozenset[str]) -> tuple[Tokenizer, NDArray[np.object_]]:
    """A tokenizer of single characters, and each token's text, in which a space opens a word."""
    decomposed = {*unicodedata.normalize("NFD", "".join(characters))}
    alphabet = {*string.printable, _REPLACEMENT, *characters, *decomposed, *map(str.lower, decomposed)}
    tokens = {UNKNOWN_PIECE: "", **{c: f" {c}" for c in alphabet}, **{CONTINUATION + c: c for c in alphabet}}
    return Tokenizer.from_str(definition(tokens)), np.array([*tokens.values()], object)


class PieceTokenizer:
    """With the pieces' `table`, it also encodes."""

    def __init__(self, pieces: Sequence[str], table: Floats | None = None) -> None:
        check_pieces(pieces)
        self._pieces, self._table = pieces, np.zeros((len(pieces), 1), np.float32) if table is None else table

    def __reduce__(self) -> tuple[type, tuple[Sequence[str], Floats]]:
        return PieceTokenizer, (self._pieces, self._table)

    def rows(self, texts: Sequence[str]) -> tuple[Integers, Integers]:
        """Text `t` has the rows `ids[offsets[t] : offsets[t + 1]]`, in no set order. A blank one has none."""
        ordinary, unusual = self._sorted(texts)
        ids, offsets = self._engine.tokenizer.tokenize(ordinary)
        places = np.array([*unusual], np.intp)
        spelt, edges = self._spelt([*unusual.values()], np.diff(offsets)[places])
        holders = np.repeat(places, np.diff(edges))
        merged = np.insert(ids.astype(np.int64), offsets[holders], spelt)
        return merged, offsets + np.searchsorted(holders, np.arange(len(offsets)))

    def means(self, texts: Sequence[str], normalize: bool) -> Floats:
        ordinary, unusual = self._sorted(texts)
        vectors = self._engine.encode(ordinary, normalize=normalize)
        if unusual:
            rests = [ordinary[place] for place in unusual]
            sizes = np.diff(self._engine.tokenizer.tokenize(rests)[1])
            sums = (self._engine.encode(rests) if normalize else vectors[[*unusual]]) * sizes.astype("f4")[
                :, None
            ]
            rows, offsets = self._spelt([*unusual.values()], sizes)
            add_rows(self._table, rows, offsets, sums)
            sums /= np.maximum(sizes + np.diff(offsets), 1)[:, None]
            vectors[[*unusual]] = scale_to_unit(sums) if normalize else sums
        return vectors

    @cached_property
    def _engine(self) -> StaticModel:
        return StaticModel.from_arrays(definition(self._pieces), self._table, max_length=None)

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self._pieces, count()))

    @cached_property
    def _unusual(self) -> re.Pattern[str]:
        """Finds a character for which the engine may lack a piece."""

        def is_spelt(character: str) -> bool:
            plain = unicodedata.normalize("NFD", character)[0].lower()
            is_mark = unicodedata.category(plain).startswith("P")
            return plain in self._index and (is_mark or CONTINUATION + plain in self._index)

        def is_plain_letter(piece: str) -> bool:
            return len(piece) == 1 and piece.isalpha() and unicodedata.is_normalized("NFD", piece)

        familiar = (chr(code) for span in _FAMILIAR for code in range(*span))
        spelt = filter(is_spelt, chain(familiar, filter(is_plain_letter, self._pieces)))
        usual = {*spelt, *_INVISIBLE} - PLAIN_MARKS.keys()
        return re.compile(f"[^\\x00-\\xa0{''.join(sorted(usual))}]")

    def _sorted(self, texts: Sequence[str]) -> tuple[list[str], dict[int, str]]:
        """The texts as the engine is given them, and by their places the words that are kept from it."""
        ordinary, unusual, is_unusual = [*texts], {}, self._unusual.search
        for place in compress(count(), map(not_, map(str.isascii, texts))):
            if found := is_unusual(texts[place]):
                text = ordinary[place] = _respelt(texts[place])
                if is_unusual(text, found.start()):
                    chunks = text.split(" ")
                    ordinary[place] = " ".join(filter(str.isascii, chunks))
                    unusual[place] = " ".join(filterfalse(str.isascii, chunks))
        return ordinary, unusual

    def _spelt(self, texts: Sequence[str], other_rows: Integers) -> tuple[Integers, Integers]:
        """`other_rows` counts those that the engine found in the rest of each text."""
        rows: list[int] = []
        offsets, index = [0], self._index
        for text, words, others in zip(texts, _normal_words(texts), other_rows.tolist(), strict=True):
            for word in words if words or others else _bare_words(text):
                rows += [index[word]] if word in index else map(index.__getitem__, self._longest_pieces(word))
            offsets.append(len(rows))
        return np.array(rows, np.int64), np.array(offsets, np.int64)

    def _longest_pieces(self, word: str) -> Iterator[str]:
        """WordPiece, in which a character that opens no piece takes a spare row."""
        start, prefix = 0, ""
        while start < len(word):
            for end in range(min(len(word), start + _LONGEST_WORD), start, -1):
                if (piece := prefix + word[start:end]) in self._index:
                    break
            else:
                piece = spare_piece(word[start])
            yield piece
            start, prefix = end, CONTINUATION
