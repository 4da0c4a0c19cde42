"""`release.json`: what a release was made of, and how it fared at the gate."""

import json
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel, computed_field

from phrasemill.errors import PhrasemillError
from phrasemill.workspace import layout
from phrasemill.workspace.lineage import RECORD

VERSION = 1


class Alignment(BaseModel, frozen=True):
    """Overlaps are shares of the 10 neighbours in the base's index, for terms not used in aligning."""

    base: str
    overlap: float
    word_overlap: float
    phrase_overlap: float | None
    terms: int


class Loss(BaseModel, frozen=True):
    """Points below a rival, and how far their 95% interval reaches down from there."""

    points: float
    noise: float

    @property
    def least(self) -> float:
        return round(self.points - self.noise, 6)


class ModelRecord(BaseModel, frozen=True):
    scores: dict[str, float | None]
    chance: dict[str, float | None] = {}  # the scores of random word vectors
    rivals: dict[str, dict[str, float | None]] = {}  # the current and the best release, on the same items
    losses: dict[str, dict[str, Loss | None]] = {}  # by rival, on jobs and where it is above chance
    best: str | None = None
    alignment: Alignment | None = None  # None where the model starts a space

    @property
    def mean(self) -> float | None:
        scores = [score for score in self.scores.values() if score is not None]
        return fmean(scores) if scores else None


class NewText(BaseModel, frozen=True):
    """Shares of unknown tokens and of dropped records, beside those of the previous release's corpus."""

    documents: int
    tokens: int
    unknown: float
    old_unknown: float
    dropped: float
    old_dropped: float


class Release(BaseModel, frozen=True):
    version: int = VERSION
    name: str
    created: str
    corpus: dict[str, object]  # its fingerprint
    outside: dict[str, str]  # digests of the other files that settings name, by setting
    previous: str | None  # current when this was made
    start: str | None  # the release that its training went on from
    base: str
    words: int | None = None
    models: dict[str, ModelRecord] = {}  # none if the corpus could not be read
    new_text: NewText | None = None
    reasons: list[str] = []  # for its rejection
    offenders: dict[str, str] = {}  # new files at fault, with their digests
    notes: list[str] = []
    is_final: bool = True  # false if the same input deserves another try

    @computed_field  # type: ignore[prop-decorator]
    @property
    def warm(self) -> bool:
        return self.start is not None

    @property
    def training(self) -> str:
        return f"warm from {self.start}" if self.warm else "fresh"

    @property
    def any_model(self) -> Path:
        """Within its folder. A release's models share their phrases, and all but `domain` their words."""
        return layout.MODELS / next(iter(self.models))

    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def number(self) -> int:
        return int(self.name[1:])

    @property
    def folder(self) -> Path:
        return layout.RELEASES / self.name


def read_release(folder: Path) -> Release:
    path = folder / RECORD
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            cause = f"it has format version {stored['version']}, and this phrasemill reads {VERSION}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        release = Release.model_validate(stored)
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        remedy = "restore the release's folder, or move it away"
        raise PhrasemillError(path, "the release's record is missing or damaged", remedy) from error
    if release.name != folder.name:
        raise PhrasemillError(folder, f"this is release {release.name}", "give it that name, or move it away")
    return release
