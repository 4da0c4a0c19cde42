"""Vectors for unknown words, from their character n-grams."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.composition import add_rows
from phrasemill.model.queries import Batch
from phrasemill.model.search import scale_to_unit
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.normalization import normalize

# These and the hash are part of the model format.
_SHORTEST, _LONGEST = 3, 6
_MOST_BYTES = 64


def spelling_keys(word: str) -> set[int]:
    """CRC-32 of each run of 3 to 6 bytes of the word, whose edges are marked."""
    marked = b"<" + word.encode(errors="replace")[:_MOST_BYTES] + b">"
    sizes = range(_SHORTEST, _LONGEST + 1)
    return {zlib.crc32(marked[at : at + size]) for size in sizes for at in range(len(marked) - size + 1)}


def spelling_rows(word: str, keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """The places of the word's n-grams among the sorted `keys`."""
    own = np.array(sorted(spelling_keys(word)), np.int64)
    places = np.searchsorted(keys, own)
    found: NDArray[np.intp] = places[keys.take(places, mode="clip") == own]
    return found


def spelt_vectors(tensors: Tensors, words: Sequence[str]) -> Floats:
    """Zeros if the model has no n-grams, or none of a word's."""
    vectors = np.zeros((len(words), tensors["input"].shape[1]), np.float32)
    if "spelling_keys" not in tensors:
        return vectors
    keys, ngrams = tensors["spelling_keys"], tensors["spelling_vectors"]
    for vector, word in zip(vectors, words, strict=True):
        vector[:] = ngrams[spelling_rows(normalize(word).lower(), keys)].sum(axis=0)
    lengthened: Floats = scale_to_unit(vectors) * tensors["spelling_length"]
    return lengthened


def add_spelt(tensors: Tensors, batch: Batch, sums: Floats) -> None:
    """Add each text's unknown words to its row of `sums`. A word that recurs is spelt once."""
    rows = {word: row for row, word in enumerate(dict.fromkeys(batch.unknown))}
    words = np.fromiter(map(rows.__getitem__, batch.unknown), np.int64)
    add_rows(spelt_vectors(tensors, [*rows]), words, batch.unknown_offsets(), sums)
