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
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import DROPPED, Dataset, Shard, publish_dataset, write_shard
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import readers
from phrasemill.pipeline.readers import multistream
from phrasemill.pipeline.readers.records import Example, Tally, distinct_id
from phrasemill.pipeline.runner import readable_in_parts, run_tasks
from phrasemill.pipeline.sharding import planning, spool
from phrasemill.pipeline.sharding.spool import Run, Spool
from phrasemill.pipeline.sources import CorpusFile, list_corpus
from phrasemill.pipeline.sources.digests import content_digest
from phrasemill.runtime.code import code_digest
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.files import value_digest, write_text
from phrasemill.storage.shared_store import shared_store
from phrasemill.storage.stores import Store
from phrasemill.workspace import layout

_TASK_BYTES = 1 << 20
_DUPLICATE_EXAMPLES = 10


class _Task(NamedTuple):
    files: list[CorpusFile]
    part: multistream.Range | None
    size: int
    spool: Spool


class _Receipt(NamedTuple):
    rows: list[int]  # of each file
    words: int
    counts: dict[str, int]
    dropped: dict[str, int]
    examples: list[Example]
    records: int


# With a seal over itself and the spool's index, which may have been damaged since the last run.
_KEPT_RECEIPT = TypeAdapter(tuple[_Receipt, str])


def run(corpus: CorpusSettings) -> None:
    print(ingest(corpus, layout.DOCUMENTS).summary())


def ingest(settings: CorpusSettings, folder: Path) -> Dataset:
    folder = folder.absolute()
    scratch = shared_store().under(f"ingest/{value_digest([platform.node(), str(folder)])[:16]}")
    listing = list_corpus(settings, refresh=False)
    tally = Tally()
    for name in listing.strays:
        tally.drop("stray file", name)
    tasks = list(_tasks(listing.files, settings, scratch))
    wanted = {task.spool.name for task in tasks}
    scratch.delete(item.key for item in scratch.items() if item.key.partition(".")[0] not in wanted)
    with tempfile.TemporaryDirectory(prefix="phrasemill-") as indexes:
        plans = _plan(_read_all(tasks, settings, tally, Path(indexes)), settings, tally, folder)
    sizes = [plan.words for plan in plans]
    shards = run_tasks("ingest: write", partial(_write, folder), plans, sizes, "words", writes=folder)
    details = {"files": len(listing.files), **dict(sorted(tally.counts.items()))}
    dataset = publish_dataset(folder, schemas.DOCUMENTS, shards, tally.dropped, details)
    for stale in set(folder.glob("*.parquet")).difference(dataset.paths):
        stale.unlink()
    scratch.clear()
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


def _tasks(files: Sequence[CorpusFile], settings: CorpusSettings, scratch: Store) -> Iterator[_Task]:
    """A task is a range of a multistream dump, a large file or many small ones."""
    recipe = [
        code_digest(__name__),
        settings.model_dump(exclude={"sources", "shard_words", "max_broken_share"}),
    ]

    def task(group: list[CorpusFile], part: multistream.Range | None, size: int) -> _Task:
        key = value_digest([recipe, part, [(file.name, content_digest(file.path)) for file in group]])
        return _Task(group, part, size, Spool(scratch, key))

    group: list[CorpusFile] = []
    held = 0
    for file in files:
        size = file.path.stat().st_size
        if parts := multistream.ranges(file.path):
            shared = [replace(file, path=readable_in_parts(file.path))]
            yield from (task([file], part, part.end - part.start)._replace(files=shared) for part in parts)
        elif size >= _TASK_BYTES // 16:
            yield task([file], None, size)
        else:
            group.append(file)
            if (held := held + size) >= _TASK_BYTES:
                yield task(group, None, held)
                group, held = [], 0
    if group:
        yield task(group, None, held)


def _seal(receipt: _Receipt, whole: Spool) -> str:
    digest = hashlib.sha256(json.dumps(receipt).encode())
    for chunk in Run(whole, 0, sum(receipt.rows)).chunks():
        digest.update(chunk.entries().tobytes())
    return digest.hexdigest()


def _read(settings: CorpusSettings, task: _Task) -> _Receipt:
    store = task.spool.store
    with suppress(FileNotFoundError, ValueError):
        receipt, seal = _KEPT_RECEIPT.validate_json(store.read(task.spool.receipt))
        if store.find(task.spool.blocks) and seal == _seal(receipt, task.spool):
            return receipt
    tally, rows, total = Tally(), [], 0
    with spool.writing(task.spool) as writer:
        for file in task.files:
            if task.part:
                documents = multistream.read_range(file.path, task.part, file.name, settings, tally)
            else:
                documents = readers.read_file(file.path, file.name, settings, tally)
            start, words = writer.rows, 0
            for document in documents:
                writer.add(document)
                words += document.words
                if settings.max_words and words >= settings.max_words:
                    break
            rows.append(writer.rows - start)
            total += words
    receipt = _Receipt(rows, total, tally.counts, tally.dropped, tally.examples, tally.records)
    store.write(task.spool.receipt, json.dumps([receipt, _seal(receipt, task.spool)]).encode())
    return receipt


def _read_all(tasks: list[_Task], settings: CorpusSettings, tally: Tally, indexes: Path) -> list[list[Run]]:
    """The runs of each file. Under a word limit, a dump is read in growing waves until there is enough."""
    runs: dict[CorpusFile, list[Run]] = {}
    words: dict[CorpusFile, int] = {}
    ranges_in_wave = 2 if settings.max_words else len(tasks)
    while tasks:
        ranges = list(islice((task for task in tasks if task.part), ranges_in_wave))
        wave = [task for task in tasks if not task.part] + ranges
        sizes = [task.size for task in wave]
        receipts = run_tasks("ingest: read", partial(_read, settings), wave, sizes, "bytes")
        for task, receipt in zip(wave, receipts, strict=True):
            tally.add(
                Tally(Counter(receipt.counts), Counter(receipt.dropped), receipt.examples, receipt.records)
            )
            words[task.files[0]] = words.get(task.files[0], 0) + receipt.words
            start, planned = 0, task.spool.with_index_in(indexes)
            for file, rows in zip(task.files, receipt.rows, strict=True):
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


def _write(folder: Path, plan: planning.Plan) -> Shard:
    tables, hashes = zip(*(kept for run in plan.runs for kept in _kept(*run)), strict=True)
    path = folder / f"{hashlib.sha256(b''.join(hashes)).hexdigest()[:20]}.parquet"
    return write_shard(
        path, pa.concat_tables(tables).combine_chunks(), schemas.DOCUMENTS, {"words": plan.words}
    )
