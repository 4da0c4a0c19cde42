"""Opening a model as the rows that its record asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from phrasemill.evaluation.baselines.sif import Sif, WordModel
from phrasemill.evaluation.scoring import Row
from phrasemill.model.folder import read_model
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.records import code_of
from phrasemill.records.models import FINISHED, SIF, ModelRecord
from phrasemill.settings.evaluation import BenchmarkSettings
from phrasemill.settings.parsing import ParserSettings
from phrasemill.settings.training import FinishingSettings
from phrasemill.training.own.source import import_class
from phrasemill.workspace import layout


@dataclass(frozen=True)
class RowSetup:
    chosen: BenchmarkSettings
    finishing: FinishingSettings
    parser: ParserSettings
    held_out: float
    extra_seeds: Sequence[int]


def class_of(record: ModelRecord) -> Composition:
    return import_class(record.composition) if record.composition else None


def saved_model(folder: Path, record: ModelRecord, _: RowSetup) -> Model:
    return Model(read_model(folder), composition=class_of(record))


def open_encoder(record: ModelRecord, setup: RowSetup, seed: int | None = None) -> Any:
    name = record.start or record.name
    folder = layout.WEIGHTS / (name if seed is None else layout.seeded_name(name, seed))
    return code_of(record.encoder)(folder, record, setup)


def rows_of(record: ModelRecord, setup: RowSetup) -> Iterator[Row]:
    for seed in [None, *(setup.extra_seeds if record.has_extra_seeds else [])]:
        encoder = open_encoder(record, setup, seed)
        row = Row(record.name, encoder, record.sentences_only, seed, not record.family.is_ranked)
        yield from _with_sif(row, record, setup)
        if record.has_finished:
            finished = _finished(layout.WEIGHTS / record.name, setup.finishing)
            yield from _with_sif(row._replace(name=row.name + FINISHED, encoder=finished), record, setup)


def _with_sif(row: Row, record: ModelRecord, setup: RowSetup) -> Iterator[Row]:
    yield row
    if record.has_sif and "sif" in setup.chosen.extra_rows:
        yield row._replace(name=row.name + SIF, encoder=Sif(cast(WordModel, row.encoder)))


def _finished(folder: Path, settings: FinishingSettings) -> Model:
    from phrasemill.training.finishing import finished_tensors

    saved = read_model(folder)
    return Model(replace(saved, tensors=finished_tensors(saved.tensors, saved.vocabulary, settings)))
