"""Phrases with their contexts and noise words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset
from phrasemill.datasets.phrase_table import table_phrases
from phrasemill.text.features import ABSENT, Integers, Phrases, feature_keys
from phrasemill.training.batches.padding import padded, ranges_of
from phrasemill.training.sampling import NoiseSampler, Reuse

PHRASE_COLUMNS = ("words", "tags", "head", "context", "held_out")
# Fetching noise words' vectors from memory is most of a step's cost, so eight phrases use the same ones.
# Each of a phrase's ten contexts still has a set of its own: sharing one raises the perplexity.
_NOISE_REUSE = Reuse(sets=10, times=8)


class PhraseBatch(NamedTuple):
    """Flat, for the compiled step."""

    words: NDArray[np.int32]  # negative for unknown words
    features: NDArray[np.int32]  # [words, templates] rows of feature weights, or ABSENT
    word_offsets: NDArray[np.int64]
    candidates: NDArray[np.int32]  # [contexts, 1 + negatives]: a context word, then its noise words
    context_offsets: NDArray[np.int64]


class PaddedPhraseBatch(NamedTuple):
    """Padding is -1, as an unknown word is."""

    words: Tensor  # [phrases, length]
    tags: Tensor  # [phrases, length]
    spans: Tensor  # [phrases, 1, (0, the phrase's length)]
    heads: Tensor  # [phrases, 1]
    candidates: Tensor  # [phrases, contexts, 1 + negatives]: a context word, then its noise words


def members(offsets: Integers, chosen: Integers) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The flat positions of the chosen rows' items, and the rows' offsets among them."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    own = np.concatenate([[0], np.cumsum(lengths)])
    return np.repeat(offsets[chosen] - own[:-1], lengths) + np.arange(own[-1]), own


@dataclass(frozen=True)
class PhraseExamples:
    phrases: Phrases
    features: NDArray[np.int32]
    contexts: NDArray[np.int32]
    context_offsets: Integers
    order: Integers
    rng: np.random.Generator
    reuse: Reuse = _NOISE_REUSE

    def __len__(self) -> int:
        return len(self.order)

    def _candidates(
        self, part: slice, noise: NoiseSampler, negatives: int
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        contexts, offsets = members(self.context_offsets, self.order[part])
        return noise.draw_against(self.contexts[contexts], negatives, self.rng, self.reuse), offsets

    def batch(self, part: slice, noise: NoiseSampler, negatives: int) -> PhraseBatch:
        words, offsets = members(self.phrases.offsets, self.order[part])
        own = self.phrases.words[words].astype(np.int32)
        return PhraseBatch(own, self.features[words], offsets, *self._candidates(part, noise, negatives))

    def padded(self, part: slice, noise: NoiseSampler, negatives: int) -> PaddedPhraseBatch:
        phrases, chosen = self.phrases, self.order[part]
        ranges = np.stack([phrases.offsets[chosen], phrases.offsets[chosen + 1]], axis=1)
        candidates, offsets = self._candidates(part, noise, negatives)
        return PaddedPhraseBatch(
            words=padded(phrases.words, ranges),
            tags=padded(phrases.tags, ranges),
            spans=torch.from_numpy(ranges - ranges[:, :1])[:, None],
            heads=torch.from_numpy(phrases.heads[chosen]).long()[:, None],
            candidates=padded(candidates, ranges_of(offsets)),
        )


def training_rows(table: pa.Table) -> pa.Table:
    return table.filter(~table["held_out"].to_numpy())


def _feature_rows(keys: NDArray[np.int64], known_keys: NDArray[np.int64]) -> NDArray[np.int32]:
    """`text.features.feature_rows` by a hash table, which repays its making on a shard's keys."""
    places = pc.index_in(keys.T.ravel(), pa.array(known_keys)).fill_null(ABSENT).to_numpy()
    return np.ascontiguousarray(places.reshape(keys.T.shape).T)


def phrase_examples(
    table: pa.Table, clusters: Integers, known_keys: NDArray[np.int64] | None, rng: np.random.Generator
) -> PhraseExamples:
    """The phrases that are not held out, shuffled. Only the compiled step needs `known_keys`."""
    table = training_rows(table)
    phrases = table_phrases(table)
    if known_keys is None or not len(known_keys):
        features = np.empty((len(phrases.words), 0), np.int32)
    else:
        features = _feature_rows(feature_keys(phrases, clusters), known_keys)
    contexts = (flat_values(table["context"]).to_numpy(), list_offsets(table["context"]))
    return PhraseExamples(phrases, features, *contexts, rng.permutation(len(table)), rng)


def training_phrase_count(phrases: Dataset) -> int:
    return phrases.manifest.counts["rows"] - phrases.manifest.counts["held-out phrases"]
