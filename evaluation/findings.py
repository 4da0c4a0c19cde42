"""`results/scores` and `results/jobs`: what the `evaluate` and `jobs` stages hand to the report."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.scores import JobScores
from phrasemill.evaluation.scores import Mean, TaskScores
from phrasemill.storage.files import write_json
from phrasemill.text.trees import Sentence

VERSION = 1
_FILE = "scores.json"

Stored = TypeVar("Stored", bound=BaseModel)


class LengthChange(BaseModel, frozen=True):
    """Vector length over the model's mean length, for a word or as the mean of a tag's words."""

    name: str
    words: int
    cbow: float
    cphrase: float

    @property
    def change(self) -> float:
        return self.cphrase - self.cbow


class Lengths(BaseModel, frozen=True):
    min_count: int
    by_tag: list[LengthChange]
    extremes: dict[str, list[LengthChange]]  # by a title such as "shortened most"


class Training(BaseModel, frozen=True):
    """The settings in which trainers can be compared. None is one that a model lacks."""

    seeds: list[int]
    dimension: int | None = None
    epochs: int | None = None
    window: int | None = None
    window_growth: int | None = None
    negatives: int | None = None
    subsample: float | None = None
    rate: float | None = None
    is_adagrad: bool = False
    start: str = ""  # a model, release, teacher or vector file
    is_second_stage: bool = False  # its start is another model of the run


class Findings(BaseModel, frozen=True):
    version: int = VERSION
    tasks: list[TaskScores]
    means: list[Mean] = []
    encoding_speeds: dict[str, float] = {}  # sentences per CPU-second, by row
    lengths: Lengths | None = None
    neighbours: dict[str, dict[str, list[str]]] = {}  # by query, then by model
    example: Sentence | None = None
    remarks: list[str] = []
    not_run: dict[str, str] = {}  # the reason, by model
    teachers: dict[str, str | None] = {}  # of the models that can have one
    trainings: dict[str, Training] = {}  # by model


class _Jobs(BaseModel, frozen=True):
    version: int = VERSION
    jobs: list[JobScores]


def write_job_scores(folder: Path, jobs: list[JobScores]) -> None:
    write_json(folder / _FILE, _Jobs(jobs=jobs).model_dump(mode="json"))


def read_job_scores(folder: Path) -> list[JobScores]:
    return read_scores(folder / _FILE, _Jobs, VERSION).jobs if folder.exists() else []


def write_findings(folder: Path, findings: Findings) -> None:
    write_json(folder / _FILE, findings.model_dump(mode="json"))


def read_findings(folder: Path) -> Findings:
    return read_scores(folder / _FILE, Findings, VERSION)


def read_scores(path: Path, kind: type[Stored], version: int) -> Stored:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > version:
            cause = f"it has format version {stored['version']}, and this phrasemill reads {version}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        return kind.model_validate(stored)
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise PhrasemillError(path, "the scores are missing or damaged", "run `dvc repro` again") from error
