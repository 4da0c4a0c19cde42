"""The counts behind Dual Space (Turney 2012): nouns near a word give its domain, and verbs its function."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset
from phrasemill.pipeline.coding import read_training_rows, word_codes
from phrasemill.pipeline.counting import count_keys, sum_counts
from phrasemill.text.heads import NOUN_TAGS

Integers = NDArray[np.int64]

# A context is `kind << 56 | first << 28 | second`, with the codes of one word or two.
NOUN, LEFT_VERB, RIGHT_VERB, LEFT_LINKED, RIGHT_LINKED, BOTH_VERBS = range(6)
KIND_SHIFT = 56
_WORD_SHIFT = 28
_WINDOW = 4
_VERB_TAGS = ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_LINK_TAGS = ("IN", "TO", "MD", "RP")
_CONTENT_TAGS = (*NOUN_TAGS, *_VERB_TAGS, "JJ", "JJR", "JJS", "RB", "CD", "FW")
# Above this many tokens, a pair seen once is dropped: most pairs are, and they say least.
_TOKENS_KEEPING_ALL = 10_000_000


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
            kind << KIND_SHIFT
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


def _count_shard(vocabulary: Path, held_out: float, path: Path) -> pa.Table:
    table, _ = read_training_rows(path, ["tokens", "tags"], held_out)
    words = word_codes(flat_values(table["tokens"]), vocabulary).astype(np.int64)
    sentences = np.repeat(np.arange(len(table)), np.diff(list_offsets(table["tokens"])))
    rows, contexts = word_contexts(words, flat_values(table["tags"]), sentences)
    counts = sum_counts(pa.table({"word": rows, "context": contexts, "count": np.ones(len(rows), np.int64)}))
    return counts.set_column(0, "word", counts["word"].cast(pa.string()))


def _common(min_count: int, counts: pa.Table) -> pa.Table:
    counts = counts.filter(pc.greater_equal(counts["count"], min_count))
    return counts.set_column(0, "word", counts["word"].cast(pa.int32()))


def count_contexts(parsed: Dataset, vocabulary: Path, held_out: float, scratch: Path) -> pa.Table:
    """Columns `word` (a vocabulary code), `context` and `count`, in no order."""
    min_count = 1 if parsed.manifest.counts["tokens"] <= _TOKENS_KEEPING_ALL else 2
    count = partial(_count_shard, vocabulary.absolute(), held_out)
    return count_keys("dual-space", count, parsed.paths, scratch, partial(_common, min_count))
