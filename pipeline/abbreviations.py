"""The `inventory` stage's second branch: the abbreviations that the corpus defines."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values
from phrasemill.datasets.manifests import Dataset, publish_dataset, write_shard
from phrasemill.pipeline.counting import CountKeys, Gather
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import SharedFile
from phrasemill.text.abbreviations import find_definitions

_COUNTS = schemas.ABBREVIATIONS.schema
_ORDER = [("count", "descending"), ("short", "ascending"), ("long", "ascending")]


def _count_shard(shard: SharedFile) -> pa.Table:
    """Held-out documents count too: a term is often defined only once, and no loss is measured on this."""
    tokens = shard.read_table(["tokens"])["tokens"]
    with_brackets = pc.list_parent_indices(tokens).filter(pc.equal(flat_values(tokens), "(")).unique()
    counts = Counter(pair for row in tokens.take(with_brackets).to_pylist() for pair in find_definitions(row))
    rows = [{"short": short, "long": long, "count": count} for (short, long), count in counts.items()]
    return pa.Table.from_pylist(rows, _COUNTS)


def _commonest(limit: int, counts: pa.Table) -> pa.Table:
    """A last row, without a short form, counts the definitions that are left out."""
    found = counts.filter(pc.not_equal(counts["short"], "")).sort_by(_ORDER).slice(0, limit)
    beyond = sum(counts["count"].to_numpy()) - sum(found["count"].to_numpy())
    return pa.concat_tables([found, pa.table([[""], [""], [beyond]], schema=_COUNTS)])


@beam.ptransform_fn
def MineAbbreviations(shards: Any, job: Job, how_many: int, limit: int) -> Any:
    return (
        shards
        | "Count definitions" >> CountKeys(job, _count_shard, how_many)
        | "Keep the commonest" >> Gather(partial(_commonest, limit))
    )


def publish_abbreviations(kept: pa.Table, folder: Path) -> Dataset:
    table = kept.slice(0, len(kept) - 1).combine_chunks()
    shard = write_shard(folder / "abbreviations.parquet", table, schemas.ABBREVIATIONS)
    dropped = {"beyond max_abbreviations": kept["count"][-1].as_py()}
    return publish_dataset(folder, schemas.ABBREVIATIONS, [shard], dropped)
