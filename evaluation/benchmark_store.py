"""`data/benchmarks`: a Parquet file for each benchmark, and in the manifest those that were not reached."""

from pathlib import Path

import pyarrow as pa

from phrasemill.datasets.manifests import open_dataset, publish_dataset, read_table, write_shard
from phrasemill.datasets.schemas import Format
from phrasemill.evaluation.items import Benchmarks, Item

_COLUMNS = {
    "texts": pa.list_(pa.string()),
    "rating": pa.float64(),
    "label": pa.string(),
    "split": pa.string(),
}
FORMAT = Format("benchmarks", 1, pa.schema(_COLUMNS, metadata={"phrasemill": "benchmarks/1"}))


def write_benchmarks(folder: Path, benchmarks: Benchmarks) -> None:
    shards = []
    for name, items in sorted(benchmarks.items.items()):
        table = pa.Table.from_pylist([item._asdict() for item in items], FORMAT.schema)
        shards.append(write_shard(folder / f"{name}.parquet", table, FORMAT, {name: len(items)}))
    publish_dataset(folder, FORMAT, shards, details={"not_run": dict(sorted(benchmarks.not_run.items()))})


def read_benchmarks(folder: Path) -> Benchmarks:
    dataset = open_dataset(folder, FORMAT)
    items = {
        path.stem: [Item(**row | {"texts": tuple(row["texts"])}) for row in read_table(path).to_pylist()]
        for path in dataset.paths
    }
    return Benchmarks(items, dataset.manifest.details["not_run"])
