"""PV-DBOW (Le and Mikolov 2014) as Pham et al. (2015) ran it: against skip-gram's frozen output vectors.

A sentence's vector starts at zero and learns to predict the sentence's words, by negative sampling.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.model import Model
from phrasemill.model.queries import encode_words
from phrasemill.runtime.compiled import compiled

# Chosen on stsb-dev; docs/evaluation.md has the grid.
PASSES = 100
SUBSAMPLE = 1e-5

_LEARNING_RATE = 0.025
_NEGATIVES = 10
_NOISE_TABLE = 1 << 22


class ParagraphVectors:
    def __init__(self, skipgram: SavedModel, passes: int = PASSES, subsample: float = SUBSAMPLE) -> None:
        self._model = Model(skipgram)
        self._outputs = skipgram.tensors["output"]
        self._passes = passes
        counts = skipgram.vocabulary.counts.clip(1)
        excess = counts / counts.sum() / subsample
        self._keep = (np.sqrt(excess) + 1) / excess
        shares = (np.arange(_NOISE_TABLE) + 0.5) / _NOISE_TABLE
        self._noise = np.searchsorted(skipgram.vocabulary.noise_distribution().cumsum(), shares).astype(
            np.int32
        )

    def encode(self, texts: Sequence[str]) -> Vectors:
        words, offsets = encode_words(texts, self._model.vocabulary)
        vectors = np.zeros((len(texts), self._model.dimension), np.float32)
        for vector, start, end in zip(vectors, offsets, offsets[1:], strict=False):
            known = words[start:end][words[start:end] >= 0]
            # Seeded by its own words, a sentence gets one vector whatever it is encoded with.
            random = np.random.default_rng(zlib.crc32(known.astype("<i8").tobytes()))
            targets = np.tile(known, self._passes)
            rates = np.linspace(_LEARNING_RATE, 0, len(targets), endpoint=False, dtype=np.float32)
            kept = random.random(len(targets)) < self._keep[targets]
            noise = self._noise[random.integers(_NOISE_TABLE, size=(kept.sum(), _NEGATIVES))]
            descend(vector, self._outputs, np.column_stack([targets[kept], noise]), rates[kept])
        return vectors

    def unknown_words(self, text: str) -> Sequence[str]:
        return self._model.unknown_words(text)


@compiled
def descend(vector: Vectors, outputs: Vectors, steps: NDArray[np.int64], rates: Vectors) -> None:
    """One step of SGD for each row of `steps`: a word of the sentence, then its noise words."""
    gradient = np.empty_like(vector)
    for step, words in enumerate(steps):
        gradient[:] = 0
        for place, word in enumerate(words):
            if place and word == words[0]:
                continue
            output, score = outputs[word], np.float32(0)
            for axis in range(len(vector)):
                score += vector[axis] * output[axis]
            error = np.float32((place == 0) - 0.5 - 0.5 * np.tanh(score / 2))
            for axis in range(len(vector)):
                gradient[axis] += error * output[axis]
        for axis in range(len(vector)):
            vector[axis] += rates[step] * gradient[axis]


def encoder(folder: Path, *_: object) -> ParagraphVectors:
    return ParagraphVectors(read_model(folder))
