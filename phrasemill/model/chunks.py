"""What a coder remembers: the codes of each chunk, or stretch between spaces, which spare most tokenising."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from struct import Struct
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from phrasemill.text.tokenizer import SPLIT_WORDS
from phrasemill.text.word_lists import ABBREVIATIONS, NUMBER_LABELS

UNKNOWN = -1
END, NEEDS_CONTEXT, _FIRST_UNKNOWN = -2, -3, -4
SEPARATOR = "\0"
"""A chunk whose code is END."""

_MOST_CACHED, _MOST_UNKNOWN_CHARACTERS = 1 << 18, 1 << 22
_LONGEST_CACHED = 40
# Most chunks are a word or a number, with at most these marks around it.
_USUAL_CHUNK = re.compile(r"""([("]?)([A-Za-z]{2,}|[0-9]{2,})([)"]?[,;:.]?)""")
_MAY_BE_SHORTENED = ABBREVIATIONS | NUMBER_LABELS
_to_bytes = Struct("=i").pack

Codes = NDArray[np.int32]


def _pack(code: int) -> str:
    """As a string, because joining strings is several times as fast as joining bytes."""
    return _to_bytes(code).decode("latin-1")


def _unpack(packed: Iterable[str]) -> Codes:
    return np.frombuffer("".join(packed).encode("latin-1"), np.int32)


class Chunks(dict[str, str]):
    """Each unknown token has a negative code of its own, so that a batch can name them."""

    def __init__(
        self,
        split: Callable[[str], Sequence[str] | None],
        code: Callable[[str], int],
        index: Mapping[str, int],
    ) -> None:
        """`split` gives None for a chunk that needs context. Usual ones go by `index`, if it has words."""
        super().__init__({SEPARATOR: _pack(END)})
        self._split, self._code, self._index = split, code, index
        self._new_codes, self._unknown_characters, self._characters_read = count(_FIRST_UNKNOWN, -1), 0, 0
        self.unknown: dict[int, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self) > _MOST_CACHED or self._unknown_characters > _MOST_UNKNOWN_CHARACTERS

    def of_text(self, text: str) -> Codes:
        self._characters_read += len(text)
        if len(text) < _ArrayTable.SHORTEST_TEXT or self._characters_read < _ArrayTable.WORTH_FILLING:
            return _unpack(map(self.__getitem__, text.split()))
        return self._table.codes(text, self._of_stretch)

    def of_tokens(self, tokens: Iterable[str]) -> Codes:
        return _unpack(map(self._of_token, tokens))

    @cached_property
    def _table(self) -> "_ArrayTable":
        return _ArrayTable()

    def _of_stretch(self, stretch: str) -> str:
        """It has no space, but may have other white space."""
        return self[stretch] if stretch.isalnum() else "".join(map(self.__getitem__, stretch.split()))

    def __missing__(self, chunk: str) -> str:
        index, lower = self._index, chunk.lower()
        is_simple = bool(index) and chunk.isascii() and lower not in SPLIT_WORDS
        if is_simple and (chunk.isalpha() or chunk.isdigit()):
            packed = _pack(index[lower] if lower in index else self._unknown_code(chunk))
        elif (
            is_simple
            and (parts := _USUAL_CHUNK.fullmatch(chunk))
            and lower not in index
            and parts[2].lower() not in _MAY_BE_SHORTENED
        ):
            packed = "".join(map(self.__getitem__, (*parts[1], parts[2], *parts[3])))
        else:
            tokens = self._split(chunk)
            packed = _pack(NEEDS_CONTEXT) if tokens is None else "".join(map(self._of_token, tokens))
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = packed
        return packed

    def _of_token(self, token: str) -> str:
        code = self._code(token)
        return _pack(self._unknown_code(token) if code == UNKNOWN else code)

    def _unknown_code(self, token: str) -> int:
        code = next(self._new_codes)
        self.unknown[code] = token
        self._unknown_characters += len(token) + 8
        return code


class _ArrayTable:
    """A hash table that NumPy searches for all of a long text's chunks at once, making no string for them.

    An entry is a chunk's 16 bytes, space included, and up to 4 codes. A slot keeps the first chunk it gets.
    """

    SHORTEST_TEXT, WORTH_FILLING = 4096, 2_000_000  # characters in one call, and in all so far
    _BITS, _KEY_BYTES, _CODES, _NO_CODE = 18, 16, 4, np.iinfo(np.int32).max
    _MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
    # By a chunk's size. The key of one that is too long has no space, so it matches no stored key.
    _MASKS = np.tri(_KEY_BYTES + 2, _KEY_BYTES, -1, np.uint8) * np.uint8(255)

    def __init__(self) -> None:
        self._entries, self._lock = np.zeros((1 << self._BITS, 4), np.uint64), Lock()

    def codes(self, text: str, packed_of: Callable[[str], str]) -> Codes:
        data = text.encode(errors="surrogatepass") + b" "
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(" "))
        starts = np.append(0, ends[:-1] + 1)
        sizes = np.minimum(ends + 1 - starts, self._KEY_BYTES + 1)
        windows = np.ndarray(len(data), f"V{self._KEY_BYTES}", data + bytes(self._KEY_BYTES), strides=1)
        keys = windows[starts].view(np.uint64).reshape(-1, 2) & self._MASKS.take(sizes, axis=0).view(
            np.uint64
        )
        hashes = keys[:, 0] * self._MULTIPLIERS[0] + keys[:, 1] * self._MULTIPLIERS[1]
        slots = (hashes >> np.uint64(64 - self._BITS)).view(np.int64)
        with self._lock:
            entries = self._entries.take(slots, axis=0)
        missed = np.flatnonzero((entries[:, 0] != keys[:, 0]) | (entries[:, 1] != keys[:, 1]))
        edges = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        packed = [packed_of(data[start:end].decode(errors="surrogatepass")) for start, end in edges]

        counts = np.fromiter(map(len, packed), np.intp, len(packed)) // 4
        is_free = entries[missed, 0] == 0
        codes = np.ascontiguousarray(entries[:, 2:]).view(np.int32)
        codes[missed] = self._NO_CODE
        owners, found = np.repeat(missed, counts), _unpack(packed)
        places = np.arange(len(found)) - np.repeat(counts.cumsum() - counts, counts)
        fits = places < self._CODES
        codes[owners[fits], places[fits]] = found[fits]
        new = missed[is_free & (counts <= self._CODES) & (sizes[missed] <= self._KEY_BYTES)]
        with self._lock:
            self._entries[slots[new]] = np.hstack([keys[new], codes[new].view(np.uint64)])
        all_codes = np.insert(codes.ravel(), (owners[~fits] + 1) * self._CODES, found[~fits])
        return all_codes.compress(all_codes != self._NO_CODE)
