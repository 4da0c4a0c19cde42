"""Settings of the `benchmarks`, `evaluate` and `report` stages."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from phrasemill.records.models import ModelRecord, choices
from phrasemill.records.tasks import MEANS, TASKS
from phrasemill.settings.jobs import MatchingJob, SearchJob
from phrasemill.settings.section import Mark, Name, Section, check_new_names, one_of
from phrasemill.storage.credentials import masked

_EXTRA_ROWS = choices("evaluation.extra_rows")
_ExtraRow = Annotated[str, one_of(["sif", "finished", *_EXTRA_ROWS])]
TaskName = Annotated[str, one_of(TASKS)]
_TAKEN_NAMES = {*TASKS, *MEANS, "perplexity", *(task.benchmark for task in TASKS.values())}


class JobSettings(Section):
    matching: dict[str, MatchingJob] = Field(
        {}, description="your own job: {NAME: {matches: known.csv, dictionary: terms.csv}}; see docs/jobs.md"
    )
    search: dict[str, SearchJob] = Field(
        {},
        description="{NAME: BEIR_FOLDER}, or {NAME: {documents: docs/, queries: FILE, qrels: FILE}}",
    )
    teacher_words: int = Field(
        3_000_000, ge=0, description="the teacher is a baseline on jobs of at most this many words"
    )

    @field_validator("search")
    @classmethod
    def _hold_no_secret(cls, jobs: dict[str, SearchJob]) -> dict[str, SearchJob]:
        """These settings go into commits and releases."""
        for source in (source for job in jobs.values() for source in job.documents):
            if masked(source) != source:
                raise ValueError(
                    f"{masked(source)} holds a password or token; write $NAME, and set that variable"
                )
        return jobs

    @property
    def jobs(self) -> dict[str, MatchingJob | SearchJob]:
        return {**self.matching, **self.search}


class BenchmarkSettings(Section):
    tasks: list[TaskName] = Field(list(TASKS), description="tune only on those that end in -dev")
    pairs: Annotated[dict[str, Name], Mark.FILE] = Field(
        {}, description="your own rated pairs: {NAME: rated.csv} is scored like a task"
    )
    extra_rows: Annotated[list[_ExtraRow], Mark.NO_RETRAIN] = Field(
        ["sif", "finished"], description="more rows for each word model; also pv-dbow and plf"
    )
    analyses: list[Literal["lengths", "neighbours"]] = Field(
        ["lengths", "neighbours"], description="lengths compares the vectors of cphrase and cbow"
    )
    neighbours_of: list[Annotated[str, Field(pattern=r"\S")]] = Field(
        ["civil", "war", "civil war"], description="the words and phrases of the neighbour table"
    )
    plf_words: int = Field(50_000_000, ge=1, description="PLF counts in about this many words at most")

    @property
    def records(self) -> list[ModelRecord]:
        return [record for name, record in _EXTRA_ROWS.items() if name in self.extra_rows]

    @field_validator("tasks", "extra_rows", "analyses", "neighbours_of")
    @classmethod
    def _each_once(cls, items: list[str]) -> list[str]:
        if len(set(items)) < len(items):
            raise ValueError("an item is listed twice")
        return items

    @field_validator("pairs")
    @classmethod
    def _names_are_new(cls, files: dict[str, str]) -> dict[str, str]:
        check_new_names(files, _TAKEN_NAMES)
        return files


class EvaluationSettings(BenchmarkSettings, JobSettings):
    @model_validator(mode="after")
    def _jobs_have_new_names(self) -> Self:
        check_new_names(self.jobs, _TAKEN_NAMES)
        names = [*self.pairs, *self.search, *self.matching, *(f"{name}-mrr" for name in self.matching)]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two of pairs, matching and search would give a score the name {min(repeated)}")
        return self
