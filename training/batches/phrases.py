"""Phrases with their features, contexts and noise words, as flat arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset
from phrasemill.datasets.phrase_table import table_phrases
from phrasemill.text.features import Integers, feature_keys, feature_rows
from phrasemill.training.sampling import NoiseSampler

PHRASE_COLUMNS = ("words", "tags", "head", "context", "held_out")


class PhraseBatch(NamedTuple):
    words: NDArray[np.int32]  # negative for unknown words
    features: NDArray[np.int32]  # [words, templates] rows of feature weights, or ABSENT
    word_offsets: NDArray[np.int64]
    candidates: NDArray[np.int32]  # [contexts, 1 + negatives]: a context word, then its noise words
    context_offsets: NDArray[np.int64]


def members(offsets: Integers, chosen: Integers) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The flat positions of the chosen rows' items, and the rows' offsets among them."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    own = np.concatenate([[0], np.cumsum(lengths)])
    return np.repeat(offsets[chosen] - own[:-1], lengths) + np.arange(own[-1]), own


@dataclass(frozen=True)
class PhraseExamples:
    words: Integers
    features: NDArray[np.int32]
    word_offsets: Integers
    contexts: NDArray[np.int32]
    context_offsets: Integers
    order: Integers
    rng: np.random.Generator

    def __len__(self) -> int:
        return len(self.order)

    def batch(self, part: slice, noise: NoiseSampler, negatives: int) -> PhraseBatch:
        words, word_offsets = members(self.word_offsets, self.order[part])
        contexts, context_offsets = members(self.context_offsets, self.order[part])
        candidates = noise.draw_against(self.contexts[contexts], negatives, self.rng)
        return PhraseBatch(
            self.words[words].astype(np.int32),
            self.features[words],
            word_offsets,
            candidates,
            context_offsets,
        )


def training_rows(table: pa.Table) -> pa.Table:
    return table.filter(~table["held_out"].to_numpy())


def phrase_examples(
    table: pa.Table, clusters: Integers, known_keys: NDArray[np.int64], rng: np.random.Generator
) -> PhraseExamples:
    """The phrases that are not held out, shuffled."""
    table = training_rows(table)
    phrases = table_phrases(table)
    features = feature_rows(feature_keys(phrases, clusters), known_keys)
    contexts = (flat_values(table["context"]).to_numpy(), list_offsets(table["context"]))
    return PhraseExamples(
        phrases.words, features, phrases.offsets, *contexts, rng.permutation(len(table)), rng
    )


def training_phrase_count(phrases: Dataset) -> int:
    return phrases.manifest.counts["rows"] - phrases.manifest.counts["held-out phrases"]
