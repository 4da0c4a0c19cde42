"""The `teach` stage: the teacher's vector for each text of the lessons. It reads no text twice."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, Shard, open_dataset, publish_dataset
from phrasemill.datasets.teacher_note import read_teacher_note
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.jobs import Job, ShardFn, add_to_counters
from phrasemill.pipeline.teacher_cache import Halves, TeacherCache
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
    Written,
    receive,
    share_files,
    share_folder,
)
from phrasemill.runtime.code import code_digest
from phrasemill.storage import locations
from phrasemill.storage.files import value_digest
from phrasemill.storage.locations import Location
from phrasemill.teacher import Teacher, TeacherFiles, find_teacher, precision
from phrasemill.workspace import layout

# Runners may give a process several threads, which share its teacher.
_ONE_THREAD_ENCODES = threading.Lock()
# The teacher's module imports these, but they cannot change a vector.
_BESIDE_THE_POINT = ("errors", "runtime", "storage")


@lru_cache(maxsize=1)
def _loaded(files: SharedFolder, device: str, bfloat16: bool) -> Teacher:
    """Once for each process, and not at all if the cache has every text."""
    return Teacher(files.local_path(), device, bfloat16)


@dataclass(eq=False)
class _TeachShard(ShardFn):
    files: SharedFolder
    identity: str
    device: str
    bfloat16: bool
    storage: Location

    def setup(self) -> None:
        super().setup()
        # Not the driver's, because this worker's processor decides the precision.
        code = code_digest(Teacher.__module__, without=_BESIDE_THE_POINT)
        self._key = value_digest([self.identity, precision(self.device, self.bfloat16), code])

    def _encode(self, texts: list[str]) -> Halves:
        with _ONE_THREAD_ENCODES:
            vectors = _loaded(self.files, self.device, self.bfloat16).encode(texts, normalize=True)
        if not np.isfinite(vectors).all():
            raise PhrasemillError("domain.teacher", "it gave values that are not finite", "choose another")
        return vectors.astype(np.float16)

    def handle(self, shard: SharedFile) -> tuple[Written[Shard], int]:
        table, cache = shard.read_table(), TeacherCache(self.storage / "taught" / self._key / shard.path.stem)
        vectors, encoded = cache.vectors(table["text"].to_pylist(), self._encode)
        add_to_counters({"cached texts": len(table) - encoded}, {})
        column = pa.ListArray.from_arrays(np.arange(len(table) + 1) * vectors.shape[1], vectors.ravel())
        table = table.append_column("vector", column)
        return self.job.write_shard(shard.path.name, table, schemas.TAUGHT), encoded


@beam.ptransform_fn
def TeachShards(shards: Any, job: Job, teacher: TeacherFiles, device: str, bfloat16: bool) -> Any:
    given = share_folder(teacher.folder), teacher.identity, device, bfloat16, locations.shared_storage()
    return shards | "Encode" >> beam.ParDo(_TeachShard(job, *given))


def teach(
    lessons: Dataset, teacher: TeacherFiles, device: str, bfloat16: bool, folder: Path
) -> tuple[Dataset, int]:
    """The vectors, and how many of them the cache lacked."""
    job = Job("teach", __name__, folder)
    outcomes = job.run(
        TeachShards(job, teacher, device, bfloat16),
        share_files(lessons.paths),
        [shard.counts[schemas.TEACHER_PIECES] for shard in lessons.manifest.shards],
        schemas.TEACHER_PIECES,
        is_slow=True,
        # Every process would put its own copy of the teacher on the one GPU.
        most_workers=None if device == "cpu" else 1,
    )
    shards = receive([written for written, _ in outcomes])
    return publish_dataset(folder, schemas.TAUGHT, shards), sum(encoded for _, encoded in outcomes)


def run(_name: str, *, device: str, bfloat16: bool) -> None:
    note = read_teacher_note()
    if not note.pinned_source:
        publish_dataset(layout.TAUGHT, schemas.TAUGHT, [])
        return
    if (teacher := find_teacher(note.pinned_source)).identity != note.identity:
        raise PhrasemillError(note.source, "this teacher changed during the run", "run again")
    taught, encoded = teach(
        open_dataset(layout.LESSONS, schemas.LESSONS), teacher, device, bfloat16, layout.TAUGHT
    )
    texts = taught.manifest.counts["rows"]
    print(f"teach: {texts - encoded:,} of {texts:,} texts came from the cache")
