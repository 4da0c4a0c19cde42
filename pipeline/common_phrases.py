"""The corpus's most frequent base noun phrases: what a phrase's paraphrase is ranked against."""

from functools import partial
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset
from phrasemill.pipeline.counting import CountKeys, Gather
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import (
    SharedFile,
    share_files,
)


def _count_shard(shard: SharedFile) -> pa.Table:
    table = shard.read_table(["words", "tags", "head"])
    unknown = np.concatenate([[0], np.cumsum(flat_values(table["words"]).to_numpy() < 0)])
    table = table.filter(np.diff(unknown[list_offsets(table["words"])]) == 0)
    columns = {
        name: pc.binary_join(table[name].cast(pa.list_(pa.string())), " ") for name in ("words", "tags")
    }
    return pa.table({**columns, "head": table["head"], "count": np.ones(len(table), np.int64)})


def _first(limit: int, counts: pa.Table) -> pa.Table:
    return counts.sort_by([("count", "descending"), ("words", "ascending")]).slice(0, limit)


def _commonest(limit: int, counts: pa.Table) -> pa.Table:
    """One row a phrase, with its commonest analysis and the count of all."""
    counts = counts.sort_by([("count", "descending"), ("tags", "ascending"), ("head", "ascending")])
    phrases = counts.group_by("words", use_threads=False).aggregate(
        [("tags", "first"), ("head", "first"), ("count", "sum")]
    )
    return _first(limit, phrases.rename_columns([name.partition("_")[0] for name in phrases.column_names]))


@beam.ptransform_fn
def CommonPhrases(shards: Any, job: Job, how_many: int, limit: int) -> Any:
    return (
        shards
        | "Count analyses" >> CountKeys(job, _count_shard, how_many)
        | "Choose an analysis" >> beam.Map(partial(_commonest, limit))
        | "Keep the commonest" >> Gather(partial(_first, limit))
    )


def common_phrases(phrases: Dataset, limit: int) -> pa.Table:
    """Commonest first, of known words only: `words` (codes) and `tags`, joined by spaces; `head`; `count`."""
    job, shards = Job("noun phrases", __name__), share_files(phrases.paths)
    (table,) = job.combine(CommonPhrases(job, len(shards), limit), shards)
    return table
