"""Vectors for unknown words, from their character n-grams."""

import zlib
from collections.abc import Callable, Sequence
from itertools import count, filterfalse
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.composition import add_rows
from phrasemill.model.queries import Batch
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.normalization import normalize

Speller = Callable[[Sequence[str]], Floats]
"""Gives a vector for each unknown word."""

# These and the hash are part of the model format.
_SHORTEST, _LONGEST = 3, 6
_MOST_BYTES = 64

_MOST_KEPT = 1 << 15
# What each byte does to a CRC-32's register.
_CRC_STEPS = ~np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) for byte in range(256)], np.uint32)


def _marked(word: str) -> bytes:
    return b"<%b>" % word.encode(errors="replace")[:_MOST_BYTES]


def spelling_keys(word: str) -> set[int]:
    """CRC-32 of each run of 3 to 6 bytes of the word, whose edges are marked."""
    marked, sizes = _marked(word), range(_SHORTEST, _LONGEST + 1)
    return {zlib.crc32(marked[at : at + size]) for size in sizes for at in range(len(marked) - size + 1)}


def spelling_rows(
    words: Sequence[str], keys: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The places of each word's n-grams among the sorted `keys`, end to end, and the words' offsets."""
    marked = [*map(_marked, words)]
    text = np.frombuffer(b"".join(marked), np.uint8)
    owners = np.repeat(np.arange(len(words)), np.fromiter(map(len, marked), np.intp))
    registers: NDArray[Any] = np.full(len(text) + 1, 0xFFFFFFFF, np.uint32)
    runs = []
    for size in range(1, _LONGEST + 1):
        registers = _CRC_STEPS.take(registers[:-1].astype(np.uint8) ^ text[size - 1 :]) ^ registers[:-1] >> 8
        if size >= _SHORTEST:
            within = np.flatnonzero(owners[: len(registers)] == owners[size - 1 :])
            runs.append((~registers[within]).astype(np.int64) << 31 | owners[within])
    # In the order of their keys, the searches stay in the processor's cache.
    own_keys, owners = np.divmod(np.sort(np.concatenate(runs)), 1 << 31)
    places = np.searchsorted(keys, own_keys)
    pairs = np.sort((owners << 31 | places)[keys.take(places, mode="clip") == own_keys])
    owners, places = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], 1 << 31)
    return places, np.searchsorted(owners, np.arange(len(words) + 1))


def spelt_vectors(tensors: Tensors, words: Sequence[str]) -> Floats:
    """Zeros if the model has none of a word's n-grams."""
    vectors = np.zeros((len(words), tensors["input"].shape[1]), np.float32)
    if not words:
        return vectors
    spellings = [(word if word.isascii() and word.isalnum() else normalize(word)).lower() for word in words]
    add_rows(tensors["spelling_vectors"], *spelling_rows(spellings, tensors["spelling_keys"]), vectors)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors *= (tensors["spelling_length"] / np.where(lengths > 0, lengths, 1))[:, None]
    return vectors


class SpeltWords:
    """Keeps the vectors of recent unknown words, since names and numbers recur. Threads may share it."""

    def __init__(self, spell: Speller, dimension: int) -> None:
        self._spell, self._dimension, self._lock = spell, dimension, Lock()
        self._forget(0)

    def __reduce__(self) -> tuple[type, tuple[Speller, int]]:
        return SpeltWords, (self._spell, self._dimension)

    def _forget(self, size: int) -> None:
        self._table = np.empty((size, self._dimension), np.float32)
        self._rows: dict[str, int] = {}
        self._characters = 0

    def add(self, batch: Batch, sums: Floats) -> None:
        """Add each text's unknown words to its row of `sums`."""
        words = dict.fromkeys(batch.unknown)
        with self._lock:
            new = [*filterfalse(self._rows.__contains__, words)]
            if len(self._rows) + len(new) > len(self._table) or self._characters > _MOST_KEPT * _MOST_BYTES:
                self._forget(max(_MOST_KEPT, len(words)))
                new = [*words]
            table, used = self._table, len(self._rows)
            table[used : used + len(new)] = self._spell(new)
            self._rows.update(zip(new, count(used)))
            self._characters += sum(map(len, new))
            rows = np.fromiter(map(self._rows.__getitem__, batch.unknown), np.int64)
        add_rows(table, rows, batch.unknown_offsets(), sums)
