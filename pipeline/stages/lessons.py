"""The `lessons` stage: the rows of the `domain` model, and the texts that its teacher is to read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, open_dataset, publish_dataset, write_shard
from phrasemill.datasets.teacher_note import read_teacher_note
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.pipeline import lessons
from phrasemill.pipeline.coding import read_training_rows
from phrasemill.pipeline.counting import Gather
from phrasemill.pipeline.domain_rows import choose_rows
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.transfers import SharedFile, share_files
from phrasemill.settings.domain import LessonSettings
from phrasemill.teacher import TeacherTokenizer, find_teacher
from phrasemill.workspace import layout

# A text's shard is also its folder in the cache, so another number here would leave the cache unused.
_SHARDS = 32


@dataclass(eq=False)
class _ListTexts(ShardFn):
    held_out: float
    budget: int

    def handle(self, shard: SharedFile) -> pa.Table:
        sentences, _ = read_training_rows(shard, lessons.COLUMNS, self.held_out)
        return lessons.first_lots(self.budget, lessons.candidates(sentences))


@beam.ptransform_fn
def ChooseTexts(shards: Any, job: Job, held_out: float, budget: int) -> Any:
    return (
        shards
        | "List texts" >> beam.ParDo(_ListTexts(job, held_out, budget))
        | "Tables" >> beam.Values()
        | "Keep the first lots" >> Gather(partial(lessons.first_lots, budget))
    )


def choose_texts(
    parsed: Dataset, held_out: float, budget: int, tokenizer: TeacherTokenizer
) -> dict[str, str]:
    job = Job("lessons", __name__)
    (texts,) = job.combine(
        ChooseTexts(job, usable_share(parsed, held_out), budget), share_files(parsed.paths)
    )
    return lessons.within_budget(budget, texts, tokenizer)


def _shards(kinds: Mapping[str, str]) -> Iterator[tuple[int, list[str]]]:
    by_number = defaultdict[int, list[str]](list)
    for text in sorted(kinds):
        by_number[lessons.text_hash(text) % _SHARDS].append(text)
    yield from sorted(by_number.items())


def write_lessons(kinds: Mapping[str, str], tokenizer: TeacherTokenizer, folder: Path) -> Dataset:
    shards = []
    for number, texts in _shards(kinds):
        table = pa.table({"text": texts, "kind": [kinds[text] for text in texts]})
        counts = Counter(f"{kinds[text]} texts" for text in texts)
        counts[schemas.TEACHER_PIECES] = int(tokenizer.lengths(texts).sum())
        shards.append(write_shard(folder / f"{number:02}.parquet", table, schemas.LESSONS, counts))
    return publish_dataset(folder, schemas.LESSONS, shards)


def run(name: str, *, held_out: float, own: LessonSettings) -> None:
    note = read_teacher_note()
    tokenizer = TeacherTokenizer(find_teacher(note.pinned_source).folder) if note.pinned_source else None
    # Without a teacher, a model that is not run needs no pieces either.
    pieces = tokenizer.pieces() if tokenizer else [] if note.not_run else None
    rows = choose_rows(vocabulary := read_vocabulary(layout.VOCABULARY), pieces, own)
    has_row = np.isin(np.arange(len(vocabulary)), vocabulary.codes(rows["word"].to_pylist()))
    counts = {schemas.SPELT_TOKENS: int(vocabulary.counts[~has_row].sum())}
    shard = write_shard(layout.ROWS / "rows.parquet", rows, schemas.ROWS, counts)
    publish_dataset(layout.ROWS, schemas.ROWS, [shard])
    if not tokenizer:
        publish_dataset(layout.LESSONS, schemas.LESSONS, [])
        return
    kinds = dict.fromkeys(filter(None, rows["text"].to_pylist()), schemas.ROW_TEXT)
    kinds |= choose_texts(
        open_dataset(layout.PARSED, schemas.PARSED), held_out, own.teacher_pieces, tokenizer
    )
    print(f"{name} has {len(rows):,} rows; {write_lessons(kinds, tokenizer, layout.LESSONS).summary()}")
