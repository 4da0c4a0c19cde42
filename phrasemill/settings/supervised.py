"""Settings of the stages that train and score FCT and its baselines on pairs of phrases."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from phrasemill.settings.section import Mark, Name, Section

# The keys of `evaluation.supervised`'s registries, named here so that a misspelling fails before any work.
PairTask = Literal["wordnet", "ppdb", "semeval", "turney", "ppdb-ngram", "bird"]
RowName = Literal[
    "sum", "sum-tuned", "weighted-sum", "rnn-50-fixed", "rnn-50", "rnn-200-fixed", "rnn-200", "rae",
    "fct-fixed", "fct", "fct-lm", "fct-pipeline", "fct-joint", "tree-fct-tuned",
]  # fmt: skip
Study = Literal["tags-only", "initialisation", "ablation", "accurate-subset", "dimensions", "speed"]

MAIN_CANDIDATES = 10_000
SAVED_ROWS = ("fct-fixed", "fct", "fct-pipeline", "fct-joint", "tree-fct-tuned")
"""Of these, the best on the development split of a user's pairs becomes a model."""
_TAKEN_NAMES = {
    *get_args(PairTask),
    "inputs",
    "lm",
    "hs",
    *(task + suffix for task in ("turney", "wordnet") for suffix in ("5", "10", "-mrr")),
}


class ExperimentSettings(Section):
    """What is done on each task, whichever tasks are listed."""

    rows: list[RowName] = Field(
        ["sum", "weighted-sum", "fct", "fct-lm", "fct-pipeline", "fct-joint", "tree-fct-tuned"],
        min_length=1,
        description="also sum-tuned, fct-fixed, rae, and rnn-50 or rnn-200 with or without -fixed",
    )
    studies: list[Study] = Field([], description=", ".join(get_args(Study)))
    candidates: list[PositiveInt] = Field(
        [1000, 100_000], description="rank against this many words or phrases, as well as against 10,000"
    )
    learning_rates: list[PositiveFloat] = Field(
        [0.01, 0.05], min_length=1, description="each row takes the best on development data"
    )
    epochs: list[PositiveInt] = Field([3], min_length=1, description="likewise")
    joint_weights: list[PositiveFloat] = Field(
        [0.01], min_length=1, description="likewise: the language model's rate over the task's"
    )
    folds: int = Field(
        1, ge=1, le=5, description="without a development split, score this many of five folds"
    )
    negatives: int = Field(15, ge=1, le=1000, description="noise items for each pair of a ranking task")
    corpus_phrases: PositiveInt | None = Field(
        20_000, description="fct-joint and rae read this many in all; null is the whole corpus each epoch"
    )


class TaskSettings(Section):
    tasks: list[PairTask] = Field(
        ["wordnet", "ppdb", "semeval", "turney"], description="also ppdb-ngram and bird"
    )
    pairs: Annotated[dict[str, Name], Mark.FILE] = Field(
        {}, description="your own: {NAME: pairs.csv} is scored like a task and makes models/fct-NAME"
    )
    ppdb_pack: Annotated[Name | None, Mark.FILE] = Field(
        None, description="a raw PPDB 1.0 or 2.0 pack for ppdb-ngram"
    )

    @property
    def all_tasks(self) -> list[str]:
        return [*self.tasks, *self.pairs]


class SupervisedSettings(ExperimentSettings, TaskSettings):
    @field_validator("tasks", "rows", "studies", "candidates", "learning_rates", "epochs", "joint_weights")
    @classmethod
    def _each_once(cls, items: list[object]) -> list[object]:
        if len(set(items)) < len(items):
            raise ValueError("an item is listed twice")
        return items

    @field_validator("pairs")
    @classmethod
    def _names_make_folders(cls, files: dict[str, str]) -> dict[str, str]:
        for name in files:
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,40}", name):
                raise ValueError(f"the name {name!r} must be lower-case letters, then also digits, - or _")
            if name in _TAKEN_NAMES:
                raise ValueError(f"the name {name!r} is that of a built-in task or model")
        return files

    @model_validator(mode="after")
    def _files_are_used(self) -> Self:
        if self.pairs and not {"fct", "fct-fixed", "fct-joint", "tree-fct-tuned"} & set(self.rows):
            raise ValueError("pairs needs fct, fct-fixed, fct-joint or tree-fct-tuned in rows, for a model")
        if self.ppdb_pack and "ppdb-ngram" not in self.tasks:
            raise ValueError("ppdb_pack needs ppdb-ngram in tasks")
        return self


def tuned_name(pairs_name: str) -> str:
    """The folder in `models` of the model tuned on a user's pairs."""
    return f"fct-{pairs_name}"
