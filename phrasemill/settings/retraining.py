"""Settings of `phrasemill retrain`."""

from typing import Annotated

from pydantic import Field, field_validator

from phrasemill.settings.evaluation import TaskName
from phrasemill.settings.section import Mark, Name, Section
from phrasemill.settings.warm_start import RELEASE_NAME

NEW_BASE = "new"


class GateSettings(Section):
    models: list[str] = Field([], description="the models that must pass; [] means all")
    tasks: list[TaskName] = Field(["men-dev", "stsb-dev"], description="benchmarks to compare releases on")
    pairs: Annotated[list[Name], Mark.FILE] = Field(
        [], description="files of your own rated pairs to compare releases on"
    )
    jobs: list[str] | None = Field(
        None, description="those of evaluation.matching and evaluation.search to compare on; null means all"
    )
    max_mean_loss: float = Field(
        1.0, ge=0, description="reject if the mean score falls by more points than this, beyond noise"
    )
    max_task_loss: float = Field(3.0, ge=0, description="the same limit for the score on any one task")
    min_overlap: float = Field(
        0.8,
        ge=0,
        le=1,
        description="reject if queries find a smaller share of their 10 neighbours in the base's index",
    )
    max_unknown_rise: float = Field(
        0.2,
        ge=0,
        le=1,
        description="reject if a new file's share of unknown words exceeds the old text's by more",
    )
    max_dropped_rise: float = Field(
        0.15, ge=0, le=1, description="the same limit for the share of dropped records"
    )
    quarantine: bool = Field(
        True, description="add new files that break those two limits to corpus.quarantine"
    )
    max_shrink: float = Field(0.05, ge=0, le=1, description="reject if the corpus shrinks by a larger share")
    allow_shrink_from: str | None = Field(
        None,
        pattern=f"^{RELEASE_NAME}$",
        description="accept any shrinking while this release, such as v3, is current",
    )

    @field_validator("models", "tasks", "pairs", "jobs", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class ReleaseSettings(Section):
    base: str | None = Field(
        None,
        pattern=f"^({RELEASE_NAME}|{NEW_BASE})$",
        description="releases are aligned to this one; retrain sets it; new starts another vector space",
    )
    keep: Annotated[int, Mark.NO_RETRAIN] = Field(
        3, ge=1, description="how many promoted releases to keep, and how many rejected ones"
    )
