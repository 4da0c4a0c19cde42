"""The `ingest` stage: raw files of any format become shards of clean, distinct documents.

Workers read the files into spools. The driver plans the shards from hashes and lengths, and workers write
them. Spools outlive a failed run, so the next one reads only the files that were not finished.
"""

import hashlib
import json
import platform
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import DROPPED, Dataset, Shard, publish_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.jobs import Job, ShardFn, add_to_counters
from phrasemill.pipeline.pinned_files import PinnedFile
from phrasemill.pipeline.readers import multistream
from phrasemill.pipeline.readers.records import Example, Tally, distinct_id
from phrasemill.pipeline.sharding import planning, spool
from phrasemill.pipeline.sharding.spool import Run, Spool
from phrasemill.pipeline.sources import list_corpus
from phrasemill.pipeline.sources.fingerprint import files_fingerprint
from phrasemill.pipeline.transfers import (
    Written,
    in_threads,
    receive,
)
from phrasemill.runtime.code import code_digest
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage import locations
from phrasemill.storage.files import value_digest, write_text
from phrasemill.storage.locations import Location
from phrasemill.workspace import layout

_TASK_BYTES = 1 << 20
_DUPLICATE_EXAMPLES = 10


class _Task(NamedTuple):
    files: list[PinnedFile]
    part: multistream.Range | None
    size: int
    spool: Spool


class _Summary(NamedTuple):
    rows: list[int]  # of each file
    words: int
    counts: dict[str, int]
    dropped: dict[str, int]
    examples: list[Example]
    records: int


# With a seal over itself and the spool's index, which may have been damaged since the last run.
_SEALED_SUMMARY = TypeAdapter(tuple[_Summary, str])


def run(corpus: CorpusSettings) -> dict[str, object]:
    """Returns the corpus as it was read, for comparison with the stage's fingerprint."""
    files, strays = _pinned_corpus(corpus)
    documents = _ingest(files, strays, corpus, layout.DOCUMENTS)
    print(documents.summary())
    if noted := {name: count for name, count in documents.manifest.details.items() if name != "files"}:
        print("while reading:", "; ".join(f"{name}: {count:,}" for name, count in noted.items()))
    return {"the corpus": files_fingerprint([(file.name, file.digest) for file in files])}


def ingest(settings: CorpusSettings, folder: Path) -> Dataset:
    return _ingest(*_pinned_corpus(settings), settings, folder)


def _pinned_corpus(settings: CorpusSettings) -> tuple[list[PinnedFile], list[str]]:
    listing = list_corpus(settings, refresh=False)
    return in_threads(PinnedFile.of, listing.files), listing.strays


def _ingest(files: list[PinnedFile], strays: list[str], settings: CorpusSettings, folder: Path) -> Dataset:
    folder, tally = folder.absolute(), Tally()
    scratch = locations.shared_storage() / "ingest" / value_digest([platform.node(), str(folder)])[:16]
    for name in strays:
        tally.drop("stray file", name)
    tasks = list(_tasks(files, settings, scratch))
    wanted, left = {task.spool.name for task in tasks}, (file.path for file in locations.files_under(scratch))
    locations.remove(path for path in left if path.name.partition(".")[0] not in wanted)
    with tempfile.TemporaryDirectory(prefix="phrasemill-") as indexes:
        plans = _plan(_read_all(tasks, settings, tally, Path(indexes)), settings, tally, folder)
    job = Job("ingest: write", __name__, folder)
    shards = receive(job.run(WriteDocuments(job), plans, [plan.words for plan in plans], "words"))
    details = {"files": len(files), **dict(sorted(tally.counts.items()))}
    dataset = publish_dataset(folder, schemas.DOCUMENTS, shards, tally.dropped, details)
    for stale in set(folder.glob("*.parquet")).difference(dataset.paths):
        stale.unlink()
    locations.remove_tree(scratch)
    return dataset


def _plan(read: list[list[Run]], settings: CorpusSettings, tally: Tally, folder: Path) -> list[planning.Plan]:
    files = planning.in_content_order(read)
    try:
        tally.check_broken(settings.max_broken_share)
    finally:
        _save_examples(folder, tally)
    if not files:
        cause = f"the corpus has no text (dropped: {tally.describe_drops() or 'nothing'})"
        raise PhrasemillError("corpus.sources", cause, "see what each file gives with `phrasemill read FILE`")

    marks = planning.mark_documents(files, settings.max_words)
    _count_marked(marks, tally)
    _save_examples(folder, tally)
    return planning.plan_shards(files, marks, settings.shard_words)


def _tasks(files: Sequence[PinnedFile], settings: CorpusSettings, scratch: Location) -> Iterator[_Task]:
    """A task is a range of a multistream dump, a large file or many small ones."""
    recipe = [
        code_digest(__name__),
        settings.model_dump(exclude={"sources", "shard_words", "max_broken_share"}),
    ]

    def task(group: list[PinnedFile], part: multistream.Range | None, size: int) -> _Task:
        key = value_digest([recipe, part, [(file.name, file.digest) for file in group]])
        return _Task(group, part, size, Spool(scratch, key))

    group: list[PinnedFile] = []
    held = 0
    for file in files:
        size = file.size
        if parts := file.ranges():
            yield from (task([file], part, part.end - part.start) for part in parts)
        elif size >= _TASK_BYTES // 16:
            yield task([file], None, size)
        else:
            group.append(file)
            if (held := held + size) >= _TASK_BYTES:
                yield task(group, None, held)
                group, held = [], 0
    if group:
        yield task(group, None, held)


def _seal(summary: _Summary, whole: Spool) -> str:
    digest = hashlib.sha256(json.dumps(summary).encode())
    for chunk in Run(whole, 0, sum(summary.rows)).chunks():
        digest.update(chunk.entries().tobytes())
    return digest.hexdigest()


@dataclass(eq=False)
class _ReadIntoSpool(ShardFn):
    settings: CorpusSettings

    def handle(self, shard: _Task) -> _Summary:
        summary = _kept_from_last_run(shard.spool) or _read(self.settings, shard)
        add_to_counters({"documents": sum(summary.rows), "words": summary.words}, summary.dropped)
        return summary


@beam.ptransform_fn
def ReadFiles(tasks: Any, job: Job, settings: CorpusSettings) -> Any:
    return tasks | "Read" >> beam.ParDo(_ReadIntoSpool(job, settings))


def _kept_from_last_run(kept: Spool) -> _Summary | None:
    with suppress(FileNotFoundError, ValueError):
        summary, seal = _SEALED_SUMMARY.validate_json(locations.read_bytes(kept.summary))
        if locations.file_info(kept.blocks) and seal == _seal(summary, kept):
            return summary
    return None


def _read(settings: CorpusSettings, task: _Task) -> _Summary:
    tally, rows, total = Tally(), [], 0
    with spool.writing(task.spool) as writer:
        for file in task.files:
            start, words = writer.rows, 0
            with file.documents(task.part, settings, tally) as documents:
                for document in documents:
                    writer.add(document)
                    words += document.words
                    if settings.max_words and words >= settings.max_words:
                        break
            rows.append(writer.rows - start)
            total += words
    summary = _Summary(rows, total, tally.counts, tally.dropped, tally.examples, tally.records)
    locations.write_bytes(task.spool.summary, json.dumps([summary, _seal(summary, task.spool)]).encode())
    return summary


def _read_all(tasks: list[_Task], settings: CorpusSettings, tally: Tally, indexes: Path) -> list[list[Run]]:
    """The runs of each file. Under a word limit, a dump is read in growing waves until there is enough."""
    runs: dict[PinnedFile, list[Run]] = {}
    words: dict[PinnedFile, int] = {}
    ranges_in_wave = 2 if settings.max_words else len(tasks)
    while tasks:
        ranges = list(islice((task for task in tasks if task.part), ranges_in_wave))
        wave = [task for task in tasks if not task.part] + ranges
        job = Job("ingest: read", __name__)
        sizes = [task.size for task in wave]
        summaries = job.run(ReadFiles(job, settings), wave, sizes, "bytes", is_slow=True)
        for task, summary in zip(wave, summaries, strict=True):
            tally.add(
                Tally(Counter(summary.counts), Counter(summary.dropped), summary.examples, summary.records)
            )
            words[task.files[0]] = words.get(task.files[0], 0) + summary.words
            start, planned = 0, task.spool.with_index_in(indexes)
            for file, rows in zip(task.files, summary.rows, strict=True):
                runs.setdefault(file, []).append(Run(planned, start, start + rows))
                start += rows
        waiting = [task for task in tasks if task.part][len(ranges) :]
        tasks = [task for task in waiting if words.get(task.files[0], 0) < (settings.max_words or 0)]
        ranges_in_wave *= 2
    return list(runs.values())


def _count_marked(marks: planning.Marks, tally: Tally) -> None:
    for mark, reason in {
        planning.DUPLICATE: "duplicate",
        planning.PAST_LIMIT: "past corpus.max_words",
    }.items():
        for marked, array in marks.items():
            found = array == mark
            count = int(found.sum())
            for _ in range(min(count, _DUPLICATE_EXAMPLES - tally.dropped[reason])):
                row = int(found.argmax())
                (document,) = spool.load(marked, Run(marked, row, row + 1).entries()).to_pylist()
                tally.drop(reason, document["doc_id"], document["text"])
                found[row], count = False, count - 1
            tally.dropped[reason] += count


def _save_examples(folder: Path, tally: Tally) -> None:
    lines = (json.dumps(example._asdict(), ensure_ascii=False) + "\n" for example in sorted(tally.examples))
    write_text(folder / DROPPED, "".join(lines))


def _kept(run: Run, marked_as: bytes) -> Iterator[tuple[pa.Table, bytes]]:
    """The documents that stay, and their hashes. Long stretches of dropped ones are never loaded."""
    marks, entries = np.frombuffer(marked_as, np.uint8), run.entries()
    rows = np.flatnonzero(marks <= planning.RENAMED)
    for group in np.split(rows, np.flatnonzero(np.diff(entries["block"][rows])) + 1) if len(rows) else []:
        table, hashes = spool.load(run.spool, entries[group]), entries["text"][group]
        if marks[group].any():
            marked = zip(table["doc_id"].to_pylist(), hashes.tolist(), marks[group], strict=True)
            ids = [distinct_id(doc_id, text) if mark else doc_id for doc_id, text, mark in marked]
            table = table.set_column(0, table.schema.field(0), pa.array(ids))
        yield table, hashes.tobytes()


class _WriteShard(ShardFn):
    def handle(self, shard: planning.Plan) -> Written[Shard]:
        tables, hashes = zip(*(kept for run in shard.runs for kept in _kept(*run)), strict=True)
        name = f"{hashlib.sha256(b''.join(hashes)).hexdigest()[:20]}.parquet"
        table = pa.concat_tables(tables).combine_chunks()
        return self.job.write_shard(name, table, schemas.DOCUMENTS, {"words": shard.words})


@beam.ptransform_fn
def WriteDocuments(plans: Any, job: Job) -> Any:
    return plans | "Write" >> beam.ParDo(_WriteShard(job))
