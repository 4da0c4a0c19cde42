"""The `vocabulary` stage: count the words of the training documents."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, word_keys
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, open_dataset, publish_dataset, write_shard
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.coding import read_training_rows
from phrasemill.pipeline.counting import CountKeys, Gather, sum_counts
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import (
    SharedFile,
    share_files,
)
from phrasemill.settings.parsing import VocabularySettings
from phrasemill.workspace import layout

# Never a token, so its rows can count the tokens that were dropped, with the reason as their tag.
_DROPPED = ""
_RARE = "tokens of rare words"
_BEYOND = "tokens beyond max_words"


def _count_shard(held_out: float, shard: SharedFile) -> pa.Table:
    table, _ = read_training_rows(shard, ["tokens", "tags"], held_out)
    words = word_keys(flat_values(table["tokens"])).dictionary_decode()
    return sum_counts(
        pa.table({"word": words, "tag": flat_values(table["tags"]), "count": np.ones(len(words), int)})
    )


def _total(words: pa.Table) -> int:
    return int(pc.sum(words["count"]).as_py() or 0)


def _dropped_row(reason: str, count: int) -> pa.Table:
    return pa.table({"word": [_DROPPED], "count": [count], "tag": [reason]})


def _frequent_words(settings: VocabularySettings, tagged: pa.Table) -> pa.Table:
    tagged = tagged.sort_by([("count", "descending"), ("tag", "ascending")])
    words = tagged.group_by("word", use_threads=False).aggregate([("count", "sum"), ("tag", "first")])
    words = words.select(["word", "count_sum", "tag_first"]).rename_columns(schemas.VOCABULARY.schema.names)
    frequent = words.filter(pc.greater_equal(words["count"], settings.min_count))
    rare = _dropped_row(_RARE, _total(words) - _total(frequent))
    return _commonest(settings.max_words, pa.concat_tables([frequent, rare]))


def _commonest(limit: int, counted: pa.Table) -> pa.Table:
    """So many words, then the rows of what was dropped."""
    is_word = pc.not_equal(counted["word"], _DROPPED)
    # Ties go by spelling, so the order depends on nothing but the counts.
    order = [("count", "descending"), ("word", "ascending")]
    words = counted.filter(is_word)
    kept = words.take(pc.sort_indices(words, order)[:limit])
    beyond = _dropped_row(_BEYOND, _total(words) - _total(kept))
    return pa.concat_tables([kept, counted.filter(pc.invert(is_word)), beyond])


@beam.ptransform_fn
def CountWords(shards: Any, job: Job, how_many: int, held_out: float, settings: VocabularySettings) -> Any:
    return (
        shards
        | "Count words and tags" >> CountKeys(job, partial(_count_shard, held_out), how_many)
        | "Keep frequent words" >> beam.Map(partial(_frequent_words, settings))
        | "Keep the commonest" >> Gather(partial(_commonest, settings.max_words))
    )


def build_vocabulary(parsed: Dataset, settings: VocabularySettings, folder: Path) -> Dataset:
    job, shards = Job("vocabulary", __name__), share_files(parsed.paths)
    (counted,) = job.combine(
        CountWords(job, len(shards), usable_share(parsed, settings.held_out), settings), shards
    )
    words = counted.filter(pc.not_equal(counted["word"], _DROPPED)).combine_chunks()
    if len(words) < 2:
        cause = f"fewer than two words occur {settings.min_count} times outside the held-out documents"
        raise PhrasemillError("vocabulary.min_count", cause, "lower it or vocabulary.held_out, or add text")
    dropped = Counter({"tokens in held-out documents": parsed.manifest.counts["tokens"] - _total(counted)})
    for row in counted.slice(len(words)).to_pylist():
        dropped[row["tag"]] += row["count"]
    shard = write_shard(folder / "words.parquet", words, schemas.VOCABULARY, {"tokens": _total(words)})
    return publish_dataset(folder, schemas.VOCABULARY, [shard], dropped)


def run(vocabulary: VocabularySettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_vocabulary(parsed, vocabulary, layout.VOCABULARY).summary())
