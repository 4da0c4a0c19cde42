"""`data/supervised/<task>`: what one task's experiments found, and any model kept from them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from phrasemill.evaluation.findings import read_scores
from phrasemill.evaluation.scores import Score
from phrasemill.settings.supervised import MAIN_CANDIDATES
from phrasemill.storage.files import write_json

VERSION = 1
MODEL_FOLDER = "model"
_FILE = "scores.json"

Subset = Literal["all", "covered", "other"]
"""Every record; those with source and target wholly known; those whose target is not in the source."""


def mrr_name(candidates: int) -> str:
    return f"MRR@{candidates // 1000}k" if candidates % 1000 == 0 else f"MRR@{candidates}"


MRR = mrr_name(MAIN_CANDIDATES)
MAIN_MEASURES = {"words": MRR, "phrases": MRR, "binary": "accuracy", "choice": "5-choice", "rated": "pearson"}


class Fitted(BaseModel, frozen=True):
    """A row's description, and what development data chose for it."""

    model: str
    objective: str
    tunes_words: bool
    dimension: int | None
    chosen: dict[str, float] = {}
    development: float | None = None
    examples_per_ms: float | None = None
    corpus_phrases: int | None = None  # how many it read, with repeats


class Measured(BaseModel, frozen=True):
    measure: str
    split: str
    subset: Subset
    items: int
    rows: dict[str, Score]


class TaskResults(BaseModel, frozen=True):
    version: int = VERSION
    name: str
    title: str
    not_run: str | None = None
    kind: str = ""
    counts: dict[str, int] = {}
    dropped: dict[str, int] = {}
    notes: list[str] = []
    candidates: int = 0  # how many there are to rank against
    corpus_phrases: int = 0  # how many the corpus has for training
    sizes: list[int] = []
    groups: dict[str, list[str]] = {}  # the rows of the main table and of each study
    rows: dict[str, Fitted] = {}
    skipped: dict[str, str] = {}  # the reason, by row
    measured: list[Measured] = []
    saved_row: str | None = None

    @property
    def measures(self) -> list[str]:
        """Those of the main table."""
        if self.kind == "choice":
            return ["5-choice", "10-choice", MRR]
        largest = [
            mrr_name(size) for size in self.sizes[-1:] if self.kind == "phrases" and size > MAIN_CANDIDATES
        ]
        return [MAIN_MEASURES[self.kind], *largest]

    def find(self, measure: str, subset: Subset = "all") -> Measured | None:
        return next(
            (m for m in self.measured if (m.measure, m.subset, m.split) == (measure, subset, "test")), None
        )


def write_results(folder: Path, results: TaskResults) -> None:
    write_json(folder / _FILE, results.model_dump(mode="json"))


def read_results(folder: Path) -> TaskResults:
    return read_scores(folder / _FILE, TaskResults, VERSION)
