"""Settings of the `benchmarks`, `evaluate` and `report` stages."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from phrasemill.records.models import ModelRecord, choices
from phrasemill.records.tasks import MEANS, TASKS
from phrasemill.settings.section import Mark, Name, Section, check_new_names, one_of

_EXTRA_ROWS = choices("evaluation.extra_rows")
TaskName = Annotated[str, one_of(TASKS)]


class EvaluationSettings(Section):
    tasks: list[TaskName] = Field(list(TASKS), description="tune only on those that end in -dev")
    pairs: Annotated[dict[str, Name], Mark.FILE] = Field(
        {}, description="your own rated pairs: {NAME: rated.csv} is scored like a task"
    )
    extra_rows: list[Annotated[str, one_of(["sif", *_EXTRA_ROWS])]] = Field(
        ["sif"], description="other ways to make sentence vectors: sif, pv-dbow, plf"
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
        check_new_names(files, {*TASKS, *MEANS, "perplexity", *(task.benchmark for task in TASKS.values())})
        return files
