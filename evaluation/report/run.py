"""Everything that the report tells of, read from a workspace."""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Manifest, open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, read_findings, read_job_scores
from phrasemill.evaluation.jobs.scores import JobScores
from phrasemill.evaluation.scores import TaskScores, model_of
from phrasemill.evaluation.tuned.results import TaskResults, read_results
from phrasemill.records.models import MODELS, Family, ModelRecord
from phrasemill.settings.models import ModelLists
from phrasemill.workspace import layout

_PERPLEXITY_VERSION = 1


class Prediction(BaseModel, frozen=True):
    perplexity: float
    nce_loss: float | None = None


class Perplexity(BaseModel, frozen=True):
    phrases: int
    contexts: int
    coverage: float | None
    documents: int | None = None
    near_duplicates: int | None = None
    not_run: str | None
    rows: dict[str, Prediction]


@dataclass(frozen=True)
class Run:
    findings: Findings
    jobs: list[JobScores]
    perplexity: Perplexity | None
    curves: dict[str, list[tuple[float, float]]]  # passes and loss, by model
    manifests: list[Manifest]
    tokens: int
    supervised: list[TaskResults]
    records: Mapping[str, ModelRecord]

    def family_of(self, row: str) -> Family:
        return self.records[model_of(row)].family

    def heading_of(self, row: str) -> str:
        """Of its group in a table of scores."""
        if model_of(row) not in self.records:
            return "Tuned on your pairs"
        family = self.family_of(row)
        return f"This run: {self.corpus}" if family.is_ranked else family.title

    def headline_models(self, rows: Collection[str]) -> list[str]:
        records = (record for record in self.records.values() if record.name in rows)
        return [record.name for record in records if record.is_headline and record.gives_way_to not in rows]

    def model_to_serve(self, models: Sequence[str]) -> str:
        """No score has a say in this choice."""
        taught = (model for model in self.findings.teachers if model in models)
        return [*taught, *self.headline_models(models), *models][0]

    @property
    def has_ranked_models(self) -> bool:
        return any(self.family_of(model).is_ranked for model in self.curves)

    @property
    def teacher_notes(self) -> list[str]:
        return [
            f"{model} was taught by {teacher}, so it has also learnt from other text."
            if teacher
            else f"{model} had no teacher."
            for model, teacher in self.findings.teachers.items()
        ]

    @property
    def not_run_notes(self) -> list[str]:
        return [f"{model} was not run: {why}." for model, why in self.findings.not_run.items()]

    @property
    def rivals(self) -> dict[str, Sequence[str]]:
        """Each row that sets out to beat others, and those others."""
        records = self.records.values()
        return {one.name + variant: rivals for one in records for variant, rivals in one.rivals.items()}

    @property
    def corpus(self) -> str:
        for size, suffix in ((1e9, "B"), (1e6, "M")):
            if self.tokens >= size:
                return f"{self.tokens / size:.1f}{suffix} tokens"
        return f"{self.tokens:,} tokens"

    def tasks(self, split: str = "test", level: str | None = None) -> list[TaskScores]:
        return [task for task in self.findings.tasks if task.split == split and level in (None, task.level)]


def read_run(lists: ModelLists, pair_tasks: Sequence[str]) -> Run:
    documents = open_dataset(layout.DOCUMENTS, schemas.DOCUMENTS).manifest
    parsed = open_dataset(layout.PARSED, schemas.PARSED).manifest
    vocabulary = open_dataset(layout.VOCABULARY, schemas.VOCABULARY).manifest
    curves = {name: _read_curve(layout.CURVES / f"{name}.csv") for name in lists.models}
    manifests = [documents, parsed, vocabulary]
    supervised = [read_results(layout.SUPERVISED / name) for name in pair_tasks]
    return Run(
        read_findings(layout.SCORES),
        read_job_scores(layout.JOBS),
        _read_perplexity(layout.PERPLEXITY) if lists.has_skipgram else None,
        curves,
        manifests,
        parsed.counts["tokens"],
        supervised,
        MODELS | {record.name: record for record in lists.records},
    )


def _read_curve(path: Path) -> list[tuple[float, float]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return [(float(row["progress"]), float(row["loss"])) for row in csv.DictReader(stream)]


def _read_perplexity(path: Path) -> Perplexity:
    stored = json.loads(path.read_bytes())
    if stored["version"] > _PERPLEXITY_VERSION:
        raise PhrasemillError(path, "it is from a newer phrasemill", "upgrade phrasemill")
    return Perplexity.model_validate(stored)
