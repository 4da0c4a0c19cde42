"""Settings of the stages that parse the corpus and extract training data from it."""

from typing import Annotated, ClassVar, Literal

from pydantic import AliasChoices, Field

from phrasemill.settings.section import Mark, Section
from phrasemill.text.features import MAX_CLUSTERS

NAMED_PARSERS = ("bundled", "fast", "stanza")
Device = Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$"), Mark.STAYS_WARM]


class ParserSettings(Section):
    models: Annotated[str, Mark.PLACE] = Field(
        "bundled", min_length=1, description="bundled, fast, stanza (the published models) or a folder"
    )
    device: Device = Field("cpu", description="cpu, cuda or cuda:N")
    int8: bool = Field(
        True,
        validation_alias=AliasChoices("int8", "bfloat16"),  # as version 1 named it
        description="run the span model in 8-bit integers on x86 CPUs: faster",
    )
    max_sentence_tokens: int = Field(120, ge=10, le=500, description="longer sentences are split")


class VocabularySettings(Section):
    min_count: int = Field(5, ge=1, description="rarer words get no vector")
    max_words: int = Field(1_000_000, ge=2, description="keep at most this many, the commonest")
    held_out: float = Field(0.02, ge=0, lt=1, description="share of documents kept out of all training")


class TreeSettings(Section):
    unary: Literal["collapse", "keep"] = Field(
        "collapse", description="collapse unary chains, or keep each link as a node one level taller"
    )


class ClusterSettings(Section):
    count: int = Field(200, ge=1, le=MAX_CLUSTERS, description="k-means clusters of the skip-gram vectors")
    seed: ClassVar[int] = 1


class PhraseSettings(Section):
    max_words: int = Field(10, ge=2, description="longer base noun phrases are left out")
    window: int = Field(5, ge=1, le=100, description="context words on each side")
