"""Settings of the `inventory` stage."""

from pydantic import Field

from phrasemill.settings.section import Section


class InventorySettings(Section):
    min_count: int = Field(3, ge=1, description="rarer noun phrases are not listed for search")
    min_association: float = Field(
        0.15, ge=-1, le=1, description="normalised PMI: 0 is chance, 1 always together"
    )
    max_words: int = Field(5, ge=2, le=20, description="longer phrases are not listed")
    max_phrases: int = Field(100_000, ge=0, description="list at most this many, the commonest")
    max_abbreviations: int = Field(
        100_000, ge=0, description="keep at most this many, the most often defined"
    )
