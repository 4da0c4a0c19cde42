"""Opening a model as the rows that its record asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phrasemill.evaluation.scoring import Row
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.records import code_of
from phrasemill.records.models import ModelRecord
from phrasemill.settings.evaluation import BenchmarkSettings
from phrasemill.settings.parsing import ParserSettings
from phrasemill.settings.training import FinishingSettings
from phrasemill.training.own.source import import_class
from phrasemill.training.variants import variants_of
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
        yield row
        names = record.variants(setup.chosen.extra_rows)
        if seed is None:
            variants: Iterator[SavedModel] = (read_model(layout.VARIANTS / name) for name in names)
        else:  # only their scores are kept
            variants = variants_of(encoder.saved, record, setup.chosen.extra_rows, setup.finishing)
        yield from (row._replace(name=saved.name, encoder=Model(saved)) for saved in variants)
