"""Counts that may outgrow memory: they spill in hash partitions, and merge by partition."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.pipeline.runner import run_tasks, scratch_store
from phrasemill.pipeline.sharding import blocks
from phrasemill.storage.stores import Store

Shrink = Callable[[pa.Table], pa.Table]
Offsets = NDArray[np.int64]

_MOST_SHARDS_PER_TASK = 16
_TASKS_PER_PARTITION = 2
_SMALL_JOB_TASKS = 32
# Each partition reads a block of each spill, so their product must not grow as the corpus's square.
_MOST_PARTITIONS = 256


def sum_counts(table: pa.Table) -> pa.Table:
    """Add up `count` over rows that agree in every other column."""
    keys = [name for name in table.column_names if name != "count"]
    summed = table.group_by(keys, use_threads=False).aggregate([("count", "sum")])
    return summed.select([*keys, "count_sum"]).rename_columns([*keys, "count"])


def count_keys(
    title: str,
    count_shard: Callable[[Path], pa.Table],
    paths: Sequence[Path],
    folder: Path,
    keep: Shrink,
    prune: Shrink | None = None,
) -> pa.Table:
    """Sum the `count` column of every `count_shard(path)`, and gather what `keep` leaves of each partition.

    The other columns are the key. Rows with the same first column, a string, meet in one partition.
    `prune` cuts down what the driver has gathered, as it arrives and at the end. Local spills go under
    `folder` and are removed. The rows' order is arbitrary.
    """
    size = min(_MOST_SHARDS_PER_TASK, -(-len(paths) // _SMALL_JOB_TASKS))
    groups = [paths[start : start + size] for start in range(0, len(paths), size)]
    partitions = min(-(-len(paths) // (_MOST_SHARDS_PER_TASK * _TASKS_PER_PARTITION)), _MOST_PARTITIONS)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_store(folder) as spills:
        spill = partial(_spill, count_shard, partitions, spills)
        offsets = np.stack(run_tasks(title, spill, list(enumerate(groups)), list(map(len, groups))))
        ranges = [offsets[:, partition : partition + 2] for partition in range(partitions)]
        merge = partial(
            run_tasks, f"{title} (merge)", partial(_merge, keep, spills), ranges, unit="partitions"
        )
        if not prune:
            return pa.concat_tables(merge())
        gathered = _Gathered(prune)
        merge(take=gathered.add)
        return gathered.whole()


class _Gathered:
    """Tables that are shrunk into one whenever the newer ones outweigh what the last shrinking left."""

    def __init__(self, shrink: Shrink) -> None:
        self._shrink, self._newer_rows = shrink, 0
        self._tables: list[pa.Table] = []

    def add(self, table: pa.Table) -> None:
        self._tables.append(table)
        self._newer_rows += len(table)
        if self._newer_rows > len(self._tables[0]):
            self._tables, self._newer_rows = [self.whole()], 0

    def whole(self) -> pa.Table:
        return self._shrink(pa.concat_tables(self._tables))


def _spill(
    count_shard: Callable[[Path], pa.Table], partitions: int, spills: Store, task: tuple[int, Sequence[Path]]
) -> Offsets:
    """Write a block for each partition, and give their bounds."""
    number, paths = task
    counts = sum_counts(pa.concat_tables(count_shard(path) for path in paths))
    homes = np.fromiter((zlib.crc32(key.encode()) % partitions for key in counts[0].to_pylist()), np.int64)
    counts = counts.take(np.argsort(homes, kind="stable"))
    sizes = np.bincount(homes, minlength=partitions)
    with spills.writing(str(number)) as path, path.open("wb") as spill:
        parts = (counts.slice(end - size, size) for end, size in zip(np.cumsum(sizes), sizes, strict=True))
        return np.cumsum([0, *(spill.write(blocks.pack(part)) for part in parts)])


def _merge(keep: Shrink, spills: Store, ranges: Offsets) -> pa.Table:
    counts = _Gathered(sum_counts)
    for number, (start, stop) in enumerate(ranges.tolist()):
        counts.add(blocks.unpack(spills.read(str(number), start, stop), spills.address(str(number))))
    return keep(counts.whole())
