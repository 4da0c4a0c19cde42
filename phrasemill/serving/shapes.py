"""What requests and answers hold. The limits here bound the work that one request can ask for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, field_validator

from phrasemill.model.search import Among
from phrasemill.model.variants import OVERLAP
from phrasemill.serving.releases import Changes

MOST_INPUTS, MOST_TERMS, MOST_CANDIDATES = 2048, 256, 5000
MOST_RESULTS, MOST_MATCHES = 100, 20
LONGEST_INPUT, LONGEST_QUERY, LONGEST_PHRASE = 50_000, 5000, 500

_Input = Annotated[str, Field(min_length=1, max_length=LONGEST_INPUT)]
_Phrase = Annotated[str, Field(max_length=LONGEST_PHRASE)]
_Count = Annotated[int, Field(ge=1, le=MOST_RESULTS)]
_ModelName = Annotated[
    str | None, Field(max_length=200, description="Chooses among several models. With one, any name will do.")
]
# Single precision holds no more digits.
_Figure = Annotated[float, AfterValidator(lambda value: round(value, 6))]


class EmbeddingsRequest(BaseModel, json_schema_extra={"examples": [{"input": ["civil war", "oil prices"]}]}):
    input: list[_Input] = Field(min_length=1, max_length=MOST_INPUTS)
    model: _ModelName = None
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = Field(None, description="Only the model's own is accepted.")

    @field_validator("input", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _as_texts(cls, given: object) -> object:
        if isinstance(given, list) and given and isinstance(given[0], int | list):
            raise ValueError(
                "token ids belong to another model's tokenizer; send text "
                "(in LangChain, set check_embedding_ctx_length=False)"
            )
        return [given] if isinstance(given, str) else given


class _Request(BaseModel, extra="forbid", allow_inf_nan=False):
    pass


class SimilarRequest(_Request, json_schema_extra={"examples": [{"text": "civil war", "count": 5}]}):
    text: _Phrase
    model: _ModelName = None
    count: _Count = 10
    among: Among = "all"
    threshold: float | None = Field(None, ge=-1, le=1, description="The lowest cosine accepted.")
    overlap: int = Field(OVERLAP, ge=0, description="Most neighbours that may share a word with the text.")
    variants: bool = Field(False, description="Leave out nothing but the text itself.")
    positions: bool = Field(False, description="Place each neighbour on a map, with the text at [0, 0].")


class ExplainRequest(_Request, json_schema_extra={"examples": [{"text": "the civil war"}]}):
    text: _Phrase
    model: _ModelName = None


class MatchRequest(
    _Request, json_schema_extra={"examples": [{"terms": ["petrol"], "candidates": ["fuel", "health care"]}]}
):
    terms: list[_Phrase] = Field(max_length=MOST_TERMS)
    candidates: list[_Phrase] | None = Field(
        None, min_length=1, max_length=MOST_CANDIDATES, description="In place of the server's dictionary."
    )
    model: _ModelName = None
    count: int = Field(1, ge=1, le=MOST_MATCHES)
    threshold: float | None = Field(None, ge=0, le=1, description="The lowest score accepted.")


class SearchRequest(_Request, json_schema_extra={"examples": [{"query": "rising oil prices", "count": 3}]}):
    query: str = Field(max_length=LONGEST_QUERY)
    count: _Count = 10
    characters: int = Field(10_000, ge=0, le=100_000, description="Most characters of each hit's text.")


class Answer(BaseModel):
    model: str
    release: str | None = Field(description="The one that made this answer. Null outside a release.")


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str = Field(description="Of length 1. Base64 holds little-endian float32.")


class Usage(BaseModel):
    """Tokens are counted as words between spaces."""

    prompt_tokens: int
    total_tokens: int


class EmbeddingsAnswer(Answer):
    object: Literal["list"] = "list"
    data: list[Embedding]
    usage: Usage
    space: str = Field(description="Vectors can be compared only if this is equal.")
    without_vector: list[int] = Field(description="Inputs with no word that has a vector. They get zeros.")


class ModelEntry(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: Literal["phrasemill"] = "phrasemill"
    release: str | None
    space: str
    kind: str
    dimension: int
    words: int
    phrases: int
    examples: list[str]


class ModelsAnswer(BaseModel):
    object: Literal["list"] = "list"
    release: str | None
    data: list[ModelEntry] = Field(description="The default comes first.")


class Neighbour(BaseModel):
    text: str
    similarity: _Figure
    position: tuple[_Figure, _Figure] | None


class SimilarAnswer(Answer):
    text: str
    unknown_words: list[str]
    neighbours: list[Neighbour]


class Word(BaseModel, from_attributes=True):
    token: str
    known: bool
    weight: _Figure = Field(description="How many times its own vector the word adds.")
    share: _Figure = Field(description="How much of the text's vector comes from it. Shares sum to 1.")
    tag: str | None
    is_head: bool | None
    features: dict[str, _Figure]


class ExplainAnswer(Answer):
    text: str
    words: list[Word]


class Match(BaseModel, from_attributes=True):
    id: str
    name: str
    matched: str = Field(description="The name or synonym that fitted best.")
    score: _Figure
    margin: _Figure = Field(description="Its lead over the next id.")
    columns: dict[str, str]


class TermMatches(BaseModel):
    term: str
    matches: list[Match]


class MatchAnswer(Answer):
    results: list[TermMatches]


class Hit(BaseModel):
    id: str
    score: _Figure
    text: str
    is_cut: bool
    cosine: _Figure
    bm25: _Figure


class SearchAnswer(Answer):
    query: str
    hits: list[Hit]


class ReleaseAnswer(BaseModel):
    release: str | None
    changes: Changes | None


class IndexHealth(Answer):
    documents: int


class Liveness(BaseModel):
    """All that a request without the token is told."""

    status: Literal["ok", "degraded"]


class Health(Liveness, Answer):
    space: str
    models: list[str]
    index: IndexHealth | None
    dictionary: int | None = Field(description="Its number of ids.")
    problems: list[str] = Field(description="Why the server is not on the current release or index.")
