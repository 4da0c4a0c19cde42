"""The entries of `evaluation.matching` and `evaluation.search`."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)

from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.section import Mark, Name, Section

Column = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""A heading, or a number from 1."""
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)


class _Entry(Section):
    @model_serializer(mode="wrap")
    def _without_defaults(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """An entry stands on one line of `params.yaml`."""
        fields = type(self).model_fields
        return {name: value for name, value in serialize(self).items() if value != fields[name].default}


class MatchingJob(_Entry):
    matches: Annotated[Name, Mark.FILE] = Field(description="terms, each with a right id or name")
    dictionary: Annotated[Name, Mark.FILE] = Field(description="as for `phrasemill match`")
    term_column: Column | None = None
    match_column: Column | None = None
    candidate_column: Column | None = None
    id_column: Column | None = None
    synonym_columns: Annotated[list[Column], _ONE_OR_MANY] = Field([])


class SearchJob(_Entry):
    beir: Annotated[Name | None, Mark.PLACE] = Field(None, description="it supplies the files not named")
    split: Name | None = Field(None, description="of its qrels/; null is test, or else the only one")
    documents: Annotated[list[Name], _ONE_OR_MANY, Mark.PLACE] = Field([])
    queries: Annotated[Name | None, Mark.FILE] = None
    qrels: Annotated[Name | None, Mark.FILE] = None
    corpus: dict[str, JsonValue] = Field({}, description="corpus settings to read the documents with")

    @model_validator(mode="before")
    @classmethod
    def _folder_alone(cls, value: object) -> object:
        return {"beir": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.beir or (self.documents and self.queries and self.qrels)):
            raise ValueError("give a BEIR folder as beir, or else documents, queries and qrels")
        if self.split and self.qrels:
            raise ValueError("split chooses a file in a BEIR folder, so it does not go with qrels")
        try:
            CorpusSettings.model_validate(self.corpus)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"corpus.{fault['loc'][0]}: {fault['msg']}") from None
        return self
