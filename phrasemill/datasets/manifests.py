"""A data set is a folder of Parquet shards and a manifest. Readers trust the manifest, never the listing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from phrasemill.datasets.schemas import Format
from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import publishing, write_json

MANIFEST = "manifest.json"
DROPPED = "dropped.jsonl"
_REBUILD = "restore it with `dvc checkout --force`, or run `dvc repro` to make it again"


class Origin(BaseModel, frozen=True):
    """What it takes to make a parsed shard's cache entry again from its file."""

    key: str
    sha256: str
    text: str = ""  # a digest of the documents
    head_rules: str = ""  # a digest of those that gave its heads
    skipped: list[int]  # the places of documents that gave no row
    crashes: list[tuple[int, str]]


class Shard(BaseModel, frozen=True):
    file: str
    rows: int
    counts: dict[str, int] = {}
    dropped: dict[str, int] = {}
    origin: Origin | None = None


class Manifest(BaseModel, frozen=True):
    format: str
    version: int
    counts: dict[str, int]
    dropped: dict[str, int]
    details: dict[str, Any]
    shards: list[Shard]


def write_table(path: Path, table: pa.Table, stored_as: Format, row_group_size: int | None = None) -> None:
    with publishing(path) as partial:
        pq.write_table(
            table.cast(stored_as.schema),
            partial,
            compression="zstd",
            write_page_checksum=True,
            row_group_size=row_group_size,
        )


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise PhrasemillError(path, f"this shard is missing or damaged ({error})", _REBUILD) from error


def write_shard(
    path: Path,
    table: pa.Table,
    stored_as: Format,
    counts: Mapping[str, int] | None = None,
    dropped: Mapping[str, int] | None = None,
) -> Shard:
    write_table(path, table, stored_as)
    return Shard(file=path.name, rows=table.num_rows, counts=_total([counts]), dropped=_total([dropped]))


def _total(parts: Iterable[Mapping[str, int] | None]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for part in parts:
        total.update(part or {})
    return {key: int(count) for key, count in sorted(total.items())}


def publish_dataset(
    folder: Path,
    stored_as: Format,
    shards: Sequence[Shard],
    dropped: Mapping[str, int] | None = None,
    details: Mapping[str, Any] | None = None,
) -> "Dataset":
    """Check every shard, then write the manifest. `dropped` adds drops that belong to no shard."""
    for shard in shards:
        path = folder / shard.file
        if not path.exists() or pq.read_metadata(path).num_rows != shard.rows:
            raise PhrasemillError(path, "a worker's shard did not arrive whole", "run the stage again")
    all_dropped = _total([dropped, *(shard.dropped for shard in shards)])
    manifest = Manifest(
        format=stored_as.name,
        version=stored_as.version,
        counts=_total([{"rows": sum(shard.rows for shard in shards)}, *(shard.counts for shard in shards)]),
        dropped={reason: count for reason, count in all_dropped.items() if count},
        details=dict(details or {}),
        shards=list(shards),
    )
    write_json(folder / MANIFEST, manifest.model_dump(exclude_none=True))
    return Dataset(folder.absolute(), manifest)


@dataclass(frozen=True)
class Dataset:
    folder: Path
    manifest: Manifest

    @property
    def paths(self) -> list[Path]:
        return [self.folder / shard.file for shard in self.manifest.shards]

    def tables(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        for path in self.paths:
            yield read_table(path, columns)

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Every row at once: for data sets that do not grow with the corpus."""
        return pa.concat_tables(self.tables(columns))

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.manifest.counts.items())
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in self.manifest.dropped.items())
        return f"{self.manifest.format}: {counts}" + (f"; dropped {dropped}" if dropped else "")


def open_dataset(folder: Path, stored_as: Format) -> Dataset:
    path = folder / MANIFEST
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except FileNotFoundError as error:
        raise PhrasemillError(folder, "there is no finished data set here", "run `dvc repro`") from error
    except ValidationError as error:
        raise PhrasemillError(path, "the manifest is damaged or from a newer phrasemill", _REBUILD) from error
    if manifest.format != stored_as.name:
        raise PhrasemillError(folder, f"it holds {manifest.format}, not {stored_as.name}", "check the path")
    if manifest.version > stored_as.version:
        cause = f"it has format version {manifest.version}, and this phrasemill reads {stored_as.version}"
        raise PhrasemillError(folder, cause, "upgrade phrasemill")
    return Dataset(folder.absolute(), manifest)
