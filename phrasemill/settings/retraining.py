"""Settings of `phrasemill retrain`."""

from typing import Annotated

from pydantic import Field, field_validator

from phrasemill.settings.evaluation import TaskName
from phrasemill.settings.section import Mark, Name, Section
from phrasemill.settings.warm_start import RELEASE_NAME

NEW_BASE = "new"


class GateSettings(Section):
    models: list[str] = Field([], description="the models that must pass; [] is all")
    tasks: list[TaskName] = Field(["men-dev", "stsb-dev"], description="benchmarks to compare releases on")
    pairs: Annotated[list[Name], Mark.FILE] = Field([], description="files of your own rated pairs, likewise")
    max_mean_loss: float = Field(
        1.0, ge=0, description="points, beyond noise, below the current or the best release's mean"
    )
    max_task_loss: float = Field(3.0, ge=0, description="likewise, on any one task")
    min_overlap: float = Field(
        0.8, ge=0, le=1, description="share of its 10 neighbours that a query still finds in the base's index"
    )
    max_unknown_rise: float = Field(
        0.2, ge=0, le=1, description="a file's share of unknown words in new text, less the old text's"
    )
    max_dropped_rise: float = Field(0.15, ge=0, le=1, description="likewise, for dropped records")
    quarantine: bool = Field(True, description="add new files that fail these two to corpus.quarantine")
    max_shrink: float = Field(0.05, ge=0, le=1, description="share by which the corpus may become smaller")
    allow_shrink_from: str | None = Field(
        None, pattern=f"^{RELEASE_NAME}$", description="while this release is current, it may shrink by more"
    )

    @field_validator("models", "tasks", "pairs", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class ReleaseSettings(Section):
    base: str | None = Field(
        None,
        pattern=f"^({RELEASE_NAME}|{NEW_BASE})$",
        description="the release whose space all share; retrain pins it; new starts another space",
    )
    keep: Annotated[int, Mark.NO_RETRAIN] = Field(
        3, ge=1, description="keep the latest so many promoted, and as many rejected"
    )
