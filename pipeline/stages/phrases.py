"""The `phrases` stage: base noun phrases with their boundaries, tags, heads and context words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.holdout import is_held_out, usable_share
from phrasemill.datasets.manifests import (
    Dataset,
    Shard,
    open_dataset,
    publish_dataset,
)
from phrasemill.pipeline.coding import load_vocabulary, word_codes
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.near_duplicates import Hashes, find_near_duplicates
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
    Written,
    receive,
    share_files,
    share_folder,
)
from phrasemill.settings.parsing import PhraseSettings
from phrasemill.text.vocabulary import Vocabulary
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


def _extract(
    table: pa.Table, vocabulary: Vocabulary, held_out: float, duplicates: Hashes, settings: PhraseSettings
) -> tuple[pa.Table, dict[str, int], dict[str, int]]:
    """The phrases of a parsed shard, their counts, and what was dropped."""
    words, word_offsets = word_codes(flat_values(table["tokens"]), vocabulary), list_offsets(table["tokens"])
    rows, starts, ends, heads = _base_noun_phrases(table, word_offsets)

    # The window crosses sentences, but not documents.
    documents = np.repeat(np.cumsum(table["sentence"].to_numpy() == 0), np.diff(word_offsets))
    reach = np.arange(settings.window)
    around = np.concatenate([starts[:, None] - settings.window + reach, ends[:, None] + reach], axis=1)
    places = np.clip(around, 0, len(words) - 1)
    is_context = (places == around) & (documents[places] == documents[starts, None]) & (words[places] >= 0)

    known = np.concatenate([[0], np.cumsum(words >= 0)])
    hashes, is_first = table["doc_hash"].to_numpy(), table["sentence"].to_numpy() == 0
    is_held, is_duplicate = is_held_out(hashes, held_out), np.isin(hashes, duplicates)
    faults = {
        "phrases of held-out near-duplicates": is_duplicate[rows],
        "one-word phrases": ends - starts < 2,
        "phrases longer than max_words": ends - starts > settings.max_words,
        "phrases of unknown words only": known[ends] == known[starts],
        "phrases without known context": ~is_context.any(axis=1),
    }
    excluded = is_held[rows]
    counts = {
        "held-out documents": int((is_held & is_first).sum()),
        "held-out near-duplicates": int((is_duplicate & is_first).sum()),
        "held-out candidates": int((excluded & ~is_duplicate[rows] & (ends - starts > 1)).sum()),
    }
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
    return pa.table(phrases), counts, dropped


@dataclass(eq=False)
class _ExtractShard(ShardFn):
    vocabulary: SharedFolder
    held_out: float
    duplicates: Hashes
    settings: PhraseSettings

    def setup(self) -> None:
        super().setup()
        self._words = load_vocabulary(self.vocabulary)

    def handle(self, shard: SharedFile) -> Written[Shard]:
        phrases, counts, dropped = _extract(
            shard.read_table(), self._words, self.held_out, self.duplicates, self.settings
        )
        return self.job.write_shard(shard.path.name, phrases, schemas.PHRASES, counts, dropped)


@beam.ptransform_fn
def ExtractPhrases(
    shards: Any,
    job: Job,
    vocabulary: SharedFolder,
    held_out: float,
    duplicates: Hashes,
    settings: PhraseSettings,
) -> Any:
    return shards | "Extract" >> beam.ParDo(_ExtractShard(job, vocabulary, held_out, duplicates, settings))


def build_phrases(
    parsed: Dataset, vocabulary: Path, held_out: float, settings: PhraseSettings, folder: Path
) -> Dataset:
    shards, held_out = share_files(parsed.paths), usable_share(parsed, held_out)
    duplicates = find_near_duplicates(shards, held_out)
    job = Job("phrases", __name__, folder)
    transform = ExtractPhrases(job, share_folder(vocabulary), held_out, duplicates, settings)
    return publish_dataset(folder, schemas.PHRASES, receive(job.run(transform, shards)))


def run(held_out: float, phrases: PhraseSettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_phrases(parsed, layout.VOCABULARY, held_out, phrases, layout.PHRASES).summary())
