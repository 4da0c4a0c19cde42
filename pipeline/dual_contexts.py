"""The counts behind Dual Space (Turney 2012): nouns near a word give its domain, and verbs its function."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.pipeline.coding import load_vocabulary, read_training_rows, word_codes
from phrasemill.pipeline.counting import CountKeys, MergeTables, sum_counts
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
)
from phrasemill.text.heads import NOUN_TAGS

Integers = NDArray[np.int64]

# A context is `kind << 56 | first << 28 | second`, with the codes of one word or two.
NOUN, LEFT_VERB, RIGHT_VERB, LEFT_LINKED, RIGHT_LINKED, BOTH_VERBS = range(6)
_KIND_SHIFT = 56
_WORD_SHIFT = 28
_WINDOW = 4
_VERB_TAGS = ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_LINK_TAGS = ("IN", "TO", "MD", "RP")
_CONTENT_TAGS = (*NOUN_TAGS, *_VERB_TAGS, "JJ", "JJR", "JJS", "RB", "CD", "FW")
_MOST_CONTEXTS = 50_000


def _nearest(wanted: NDArray[np.bool_], sentences: Integers, side: int) -> Integers:
    """For each token, the position of the nearest wanted one on that side in its sentence, or -1."""
    found, here = np.full(len(wanted), -1), np.arange(len(wanted))
    for distance in range(_WINDOW, 0, -1):
        there = np.clip(here + side * distance, 0, len(wanted) - 1)
        is_hit = wanted[there] & (sentences[there] == sentences) & (there != here)
        found[is_hit] = there[is_hit]
    return found


def word_contexts(words: Integers, tags: pa.Array, sentences: Integers) -> tuple[Integers, Integers]:
    """Each known content word's code with each of its contexts."""

    def tagged(*wanted: str) -> NDArray[np.bool_]:
        return np.asarray(pc.is_in(tags, pa.array(wanted)).to_numpy(zero_copy_only=False) & (words >= 0))

    is_content, rows, contexts = tagged(*_CONTENT_TAGS), [], []

    def add(kind: int, applies: NDArray[np.bool_], first: Integers, second: Integers | None = None) -> None:
        own = applies & is_content
        rows.append(words[own])
        contexts.append(
            kind << _KIND_SHIFT
            | words[first[own]] << _WORD_SHIFT
            | (0 if second is None else words[second[own]])
        )

    verbs = []
    for side, plain, linked in ((-1, LEFT_VERB, LEFT_LINKED), (1, RIGHT_VERB, RIGHT_LINKED)):
        noun, verb, link = (
            _nearest(tagged(*own), sentences, side) for own in (NOUN_TAGS, _VERB_TAGS, _LINK_TAGS)
        )
        add(NOUN, noun >= 0, noun)
        add(plain, verb >= 0, verb)
        add(linked, (verb >= 0) & (link >= 0) & (side * (verb - link) > 0), verb, link)
        verbs.append(verb)
    add(BOTH_VERBS, (verbs[0] >= 0) & (verbs[1] >= 0), *verbs)
    return np.concatenate(rows), np.concatenate(contexts)


def _count_shard(vocabulary: SharedFolder, held_out: float, shard: SharedFile) -> pa.Table:
    table, _ = read_training_rows(shard, ["tokens", "tags"], held_out)
    words = word_codes(flat_values(table["tokens"]), load_vocabulary(vocabulary)).astype(np.int64)
    sentences = np.repeat(np.arange(len(table)), np.diff(list_offsets(table["tokens"])))
    rows, contexts = word_contexts(words, flat_values(table["tags"]), sentences)
    ones = np.ones(len(rows), np.int64)
    return sum_counts(pa.table({"context": contexts, "word": rows.astype(np.int32), "count": ones}))


def _commonest_contexts(limit: int, counts: pa.Table) -> pa.Table:
    totals = sum_counts(counts.select(["context", "count"]))
    kept = totals.sort_by([("count", "descending"), ("context", "ascending")])["context"][:limit]
    return counts.filter(pc.is_in(counts["context"], kept.combine_chunks()))


def _by_space(counts: pa.Table, min_count: int) -> Iterator[tuple[str, Any]]:
    counts = counts.filter(pc.greater_equal(counts["count"], min_count))
    is_domain = counts["context"].to_numpy() >> _KIND_SHIFT == NOUN
    yield "domain", counts.filter(is_domain)
    yield "function", counts.filter(~is_domain)


@beam.ptransform_fn
def CountContexts(
    shards: Any, job: Job, how_many: int, vocabulary: SharedFolder, held_out: float, min_count: int
) -> Any:
    """Each space's name, and a table of its commonest contexts: `context`, `word` (a code) and `count`."""
    commonest = MergeTables(partial(_commonest_contexts, _MOST_CONTEXTS))
    return (
        shards
        | "Count pairs" >> CountKeys(job, partial(_count_shard, vocabulary, held_out), how_many)
        | "Split by space" >> beam.FlatMap(_by_space, min_count)
        | "Keep the commonest contexts" >> beam.CombinePerKey(commonest)
    )
