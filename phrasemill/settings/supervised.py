"""Settings of the stages that train and score FCT and its baselines on pairs of phrases."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from phrasemill.records.rows import LISTED_ROWS, MAIN_ROWS, STUDY_NAMES
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.settings.section import Mark, Name, Section, check_new_names, one_of

RowName = Annotated[str, one_of(LISTED_ROWS)]

MAIN_CANDIDATES = 10_000
_TAKEN_NAMES = {
    *TUNED_TASKS,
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
    studies: list[Annotated[str, one_of(STUDY_NAMES)]] = Field([], description=", ".join(STUDY_NAMES))
    candidates: list[PositiveInt] = Field(
        [1000, 100_000], description="rank against this many words or phrases, as well as against 10,000"
    )
    learning_rates: list[PositiveFloat] = Field(
        [0.01, 0.05],
        min_length=1,
        description="the rates to try; each row takes its best on development data",
    )
    epochs: list[PositiveInt] = Field(
        [1, 2, 3], min_length=1, description="the epochs after which a row may stop; it may also not train"
    )
    joint_weights: list[PositiveFloat] = Field(
        [0.01], min_length=1, description="ratios to try of the language model's rate to the task's"
    )
    folds: int = Field(
        1, ge=1, le=5, description="without a development split, score this many of five folds"
    )
    negatives: int = Field(15, ge=1, le=1000, description="noise items for each pair of a ranking task")
    corpus_phrases: PositiveInt | None = Field(
        20_000, description="corpus phrases that fct-joint and rae train on; null is all, in each epoch"
    )
    whole_corpus: list[str] = Field(
        [], description="tasks on which fct-joint reads all phrases in each epoch, whatever corpus_phrases is"
    )


class TaskSettings(Section):
    tasks: list[Annotated[str, one_of(TUNED_TASKS)]] = Field(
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
        check_new_names(files, _TAKEN_NAMES)
        return files

    @model_validator(mode="after")
    def _files_are_used(self) -> Self:
        # A row that starts from the language model is no model by itself, as that may not be listed.
        saved = [name for name, row in MAIN_ROWS.items() if row.can_be_saved and row.objective != "pipeline"]
        if self.pairs and not set(saved) & set(self.rows):
            raise ValueError(f"pairs needs one of {', '.join(saved)} in rows, for a model")
        if unknown := set(self.whole_corpus) - {*TUNED_TASKS, *self.pairs}:
            raise ValueError(f"whole_corpus has {min(unknown)}, which is neither a task nor in pairs")
        if self.ppdb_pack and "ppdb-ngram" not in self.tasks:
            raise ValueError("ppdb_pack needs ppdb-ngram in tasks")
        return self


def tuned_name(pairs_name: str) -> str:
    """The folder in `models` of the model tuned on a user's pairs."""
    return f"fct-{pairs_name}"
