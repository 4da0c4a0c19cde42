"""Settings of the stages that make the `domain` model. Each stage has one of the base classes."""

from typing import Annotated

from pydantic import Field, field_validator

from phrasemill.settings.section import Mark, Name, Section

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


class DomainInputSettings(Section):
    teacher: Annotated[Name | None, Mark.PLACE] = Field(
        DEFAULT_TEACHER,
        description="a sentence-transformers folder, or name[@revision] on the hub; null uses none",
    )
    pairs: Annotated[list[Name], Mark.FILE] = Field(
        [], description="files of pairs that mean the same, to tune on"
    )
    synonyms: Annotated[list[Name], Mark.FILE] = Field(
        [], description="dictionaries to tune on: names that share an id mean the same"
    )

    @field_validator("pairs", "synonyms", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class LessonSettings(Section):
    teacher_pieces: Annotated[int, Mark.STAYS_WARM] = Field(
        800_000, ge=0, description="word pieces of phrases and sentences that the teacher reads, at most"
    )
    min_count: int = Field(2, ge=1, description="rarer words are spelt from pieces")
    max_words: int = Field(30_000, ge=0, description="give a row to at most this many words, the commonest")


class TeachingSettings(Section):
    bfloat16: Annotated[bool, Mark.STAYS_WARM] = Field(
        True, description="run the teacher in bfloat16 on CPUs that have it: faster"
    )


class RecipeSettings(Section):
    fit_epochs: int = Field(5, ge=0, description="passes that fit sums of rows to the teacher's vectors")
    fit_rate: float = Field(0.01, gt=0, description="AdaGrad's learning rate in those")
    contrast_steps: int = Field(600, ge=0, description="batches in which a sentence must find its passage")
    contrast_words: int = Field(2_000_000, ge=1, description="those read about this many words at most")
    contrast_rate: float = Field(
        0.35, gt=0, description="AdaGrad's highest rate in those, in mean row lengths"
    )
    tune_epochs: int = Field(10, ge=1, description="passes over pairs and synonyms")
    tune_rate: float = Field(0.1, gt=0, description="AdaGrad's rate in those, in mean row lengths")
    temperature: float = Field(0.12, gt=0, description="cosines are divided by this before the softmax")


class DomainSettings(RecipeSettings, TeachingSettings, LessonSettings, DomainInputSettings):
    pass
