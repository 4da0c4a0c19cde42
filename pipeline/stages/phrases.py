"""The `phrases` stage: base noun phrases with their boundaries, tags, heads and context words."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.holdout import is_held_out
from phrasemill.datasets.manifests import (
    Dataset,
    Shard,
    open_dataset,
    publish_dataset,
    read_table,
    write_shard,
)
from phrasemill.pipeline.coding import word_codes
from phrasemill.pipeline.runner import run_tasks
from phrasemill.settings.parsing import PhraseSettings
from phrasemill.workspace import layout

Integers = NDArray[np.int64]


def _base_noun_phrases(
    table: pa.Table, word_offsets: Integers
) -> tuple[Integers, Integers, Integers, Integers]:
    """Row, start, end and head, the last three counted from the shard's first token."""
    constituents = flat_values(table["constituents"])
    is_np = pc.equal(constituents.field("label"), "NP").to_numpy(zero_copy_only=False)
    rows = np.repeat(np.arange(len(table)), np.diff(list_offsets(table["constituents"])))[is_np]
    starts, ends, heads = (
        constituents.field(name).to_numpy()[is_np] + word_offsets[rows] for name in ("start", "end", "head")
    )
    # In pre-order, a noun phrase contains another exactly when the next one starts inside it.
    is_base = np.append(starts[1:], word_offsets[-1])[: len(ends)] >= ends
    return rows[is_base], starts[is_base], ends[is_base], heads[is_base]


def _lists(values: pa.Array | NDArray[np.int32], lengths: Integers) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(lengths)]), values)


def _extract(vocabulary: Path, held_out: float, settings: PhraseSettings, folder: Path, path: Path) -> Shard:
    table = read_table(path)
    words, word_offsets = word_codes(flat_values(table["tokens"]), vocabulary), list_offsets(table["tokens"])
    rows, starts, ends, heads = _base_noun_phrases(table, word_offsets)

    # The window crosses sentences, but not documents.
    documents = np.repeat(np.cumsum(table["sentence"].to_numpy() == 0), np.diff(word_offsets))
    reach = np.arange(settings.window)
    around = np.concatenate([starts[:, None] - settings.window + reach, ends[:, None] + reach], axis=1)
    places = np.clip(around, 0, len(words) - 1)
    is_context = (places == around) & (documents[places] == documents[starts, None]) & (words[places] >= 0)

    known = np.concatenate([[0], np.cumsum(words >= 0)])
    faults = {
        "one-word phrases": ends - starts < 2,
        "phrases longer than max_words": ends - starts > settings.max_words,
        "phrases of unknown words only": known[ends] == known[starts],
        "phrases without known context": ~is_context.any(axis=1),
    }
    excluded = is_held_out(table["doc_hash"].to_numpy()[rows], held_out)
    counts = {"held-out candidates": int((excluded & (ends - starts > 1)).sum())}
    keep, dropped = np.ones(len(rows), bool), {}
    for reason, applies in faults.items():
        dropped[reason] = int((keep & applies).sum())
        keep &= ~applies
    rows, starts, ends, heads, places, is_context = (
        values[keep] for values in (rows, starts, ends, heads, places, is_context)
    )

    lengths = ends - starts
    members = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    excluded = excluded[keep]
    phrases = {
        "doc_id": table["doc_id"].take(rows),
        "sentence": table["sentence"].take(rows),
        "start": starts - word_offsets[rows],
        "end": ends - word_offsets[rows],
        "head": heads - starts,
        "words": _lists(words[members], lengths),
        "tags": _lists(flat_values(table["tags"]).take(members), lengths),
        "context": _lists(words[places[is_context]], is_context.sum(axis=1)),
        "held_out": excluded,
    }
    counts |= {"words": int(lengths[~excluded].sum()), "held-out phrases": int(excluded.sum())}
    return write_shard(folder / path.name, pa.table(phrases), schemas.PHRASES, counts, dropped)


def build_phrases(
    parsed: Dataset, vocabulary: Path, held_out: float, settings: PhraseSettings, folder: Path
) -> Dataset:
    work = partial(_extract, vocabulary.absolute(), held_out, settings, folder.absolute())
    return publish_dataset(folder, schemas.PHRASES, run_tasks("phrases", work, parsed.paths, writes=folder))


def run(held_out: float, phrases: PhraseSettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_phrases(parsed, layout.VOCABULARY, held_out, phrases, layout.PHRASES).summary())
