"""Counting with Beam's combiners. An element is a table of counts for one hash partition of the keys."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.transfers import SharedFile

Shrink = Callable[[pa.Table], pa.Table]

_SHARDS_PER_BATCH = 16
_SHARDS_PER_PARTITION = 32
_MOST_PARTITIONS = 256
_MOST_TABLES = 16


def sum_counts(table: pa.Table) -> pa.Table:
    """Add up `count` over rows that agree in every other column."""
    keys = [name for name in table.column_names if name != "count"]
    summed = table.group_by(keys, use_threads=False).aggregate([("count", "sum")])
    return summed.select([*keys, "count_sum"]).rename_columns([*keys, "count"])


class _TableCoder(beam.coders.Coder):
    """Parquet is the smallest form at hand, and the local runner holds several copies of a shuffle."""

    def encode(self, table: pa.Table) -> bytes:
        pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd", use_dictionary=False)
        return bytes(sink.getvalue())

    def decode(self, data: bytes) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


class MergeTables(beam.CombineFn):
    """`shrink` of all the tables' rows. It is applied whenever the new rows outnumber what it last left."""

    def __init__(self, shrink: Shrink) -> None:
        self._shrink = shrink

    def create_accumulator(self) -> list[pa.Table]:
        return []

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        tables.append(table)
        if sum(map(len, tables[1:])) > len(tables[0]):
            return self.compact(tables)
        if len(tables) > _MOST_TABLES:
            return [tables[0], pa.concat_tables(tables[1:]).combine_chunks()]
        return tables

    def merge_accumulators(self, accumulators: Iterable[list[pa.Table]]) -> list[pa.Table]:
        merged: list[pa.Table] = []
        for tables in accumulators:
            for table in tables:
                merged = self.add_input(merged, table)
        return merged

    def compact(self, tables: list[pa.Table]) -> list[pa.Table]:
        return [self.extract_output(tables)] if len(tables) > 1 else tables

    def extract_output(self, tables: list[pa.Table]) -> pa.Table:
        return self._shrink(pa.concat_tables(tables))

    def get_accumulator_coder(self) -> beam.coders.Coder:
        return beam.coders.ListCoder(_TableCoder())


@dataclass(eq=False)
class _CountShards(beam.DoFn):
    job: Job
    count_shard: Callable[[SharedFile], pa.Table]
    partitions: int

    def setup(self) -> None:
        self.job.prepare_worker()

    def process(self, batch: list[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        tables = []
        for number, shard in batch:
            tables.append(self.count_shard(shard))
            self.job.report_done(number)
        counts = sum_counts(pa.concat_tables(tables))
        keys = counts[0].combine_chunks().dictionary_encode()
        hashes = np.array([zlib.crc32(str(key).encode()) for key in keys.dictionary.to_pylist()], np.int64)
        homes = hashes[keys.indices.to_numpy()] % self.partitions
        ends = np.cumsum(np.bincount(homes, minlength=self.partitions))
        for partition, rows in enumerate(np.split(np.argsort(homes, kind="stable"), ends[:-1])):
            yield partition, counts.take(rows)


@beam.ptransform_fn
def CountKeys(shards: Any, job: Job, count_shard: Callable[[SharedFile], pa.Table], how_many: int) -> Any:
    """Tables that sum the `count` column of every `count_shard(shard)`, of which there are `how_many`.

    The other columns are the key. Rows that agree in the first column end in one table, in no order.
    """
    partitions = min(-(-how_many // _SHARDS_PER_PARTITION), _MOST_PARTITIONS)
    return (
        shards
        | "Batch" >> beam.BatchElements(_SHARDS_PER_BATCH, _SHARDS_PER_BATCH)
        | "Count" >> beam.ParDo(_CountShards(job, count_shard, partitions))
        | "Sum" >> beam.CombinePerKey(MergeTables(sum_counts))
        | "Tables" >> beam.Values()
    )


@beam.ptransform_fn
def Gather(tables: Any, prune: Shrink) -> Any:
    """One result: what `prune` leaves of all the tables."""
    return tables | "One key" >> beam.WithKeys(0) | "Prune" >> beam.CombinePerKey(MergeTables(prune))
