"""Settings of the `benchmarks`, `evaluate` and `report` stages."""

from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator

from phrasemill.settings.section import Section

# The keys of `evaluation.tasks.TASKS`, named here so that a misspelt task fails before any work.
TaskName = Literal[
    "men", "wss", "wsr", "rg", "ap", "esslli", "an", "simlex",
    "bird", "turney5", "turney10", "semeval", "ppdb",
    "sick-r", "sick-e", "msrvid", "onwn1", "onwn2", "sst", "stsb",
    "men-dev", "ppdb-dev", "sick-dev", "sst-dev", "stsb-dev",
]  # fmt: skip


class EvaluationSettings(Section):
    tasks: list[TaskName] = Field(
        list(get_args(TaskName)), min_length=1, description="tune only on those that end in -dev"
    )
    extra_rows: list[Literal["sif", "pv-dbow", "plf"]] = Field(
        ["sif"], description="other ways to make sentence vectors: sif, pv-dbow, plf"
    )
    analyses: list[Literal["lengths", "neighbours"]] = Field(
        ["lengths", "neighbours"], description="lengths compares the vectors of cphrase and cbow"
    )
    neighbours_of: list[Annotated[str, Field(pattern=r"\S")]] = Field(
        ["civil", "war", "civil war"], description="the words and phrases of the neighbour table"
    )
    plf_words: int = Field(50_000_000, ge=1, description="PLF counts in about this many words at most")

    @field_validator("tasks", "extra_rows", "analyses", "neighbours_of")
    @classmethod
    def _each_once(cls, items: list[str]) -> list[str]:
        if len(set(items)) < len(items):
            raise ValueError("an item is listed twice")
        return items
