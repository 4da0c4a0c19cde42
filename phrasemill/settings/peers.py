"""Settings of the models that ours are measured against. gensim's need the `peers` extra."""

from typing import Annotated, Self

from pydantic import Field

from phrasemill.settings.section import Mark, Section
from phrasemill.settings.training import CbowSettings, WordModelSettings

# gensim would take 1 for a count.
_Subsample = Annotated[
    float, Field(ge=0, lt=1, description="words above this frequency are subsampled; 0 keeps all")
]


class Word2vecSettings(WordModelSettings):
    subsample: _Subsample = 1e-4


class GensimCbowSettings(CbowSettings):
    subsample: _Subsample = 1e-4


class FastTextSettings(Word2vecSettings):
    buckets: int = Field(2_000_000, ge=1, lt=2**31, description="n-grams are hashed to this many vectors")


class GensimSettings(Section):
    skipgram: Word2vecSettings = Word2vecSettings()
    cbow: GensimCbowSettings = GensimCbowSettings()
    fasttext: FastTextSettings = FastTextSettings()

    def sized_for(self, tokens: int) -> Self:
        return self.model_copy(update={name: own.sized_for(tokens) for name, own in self})


class MinilmSettings(Section):
    source: Annotated[str, Mark.PLACE] = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="its name on the Hugging Face hub, or a folder with its files",
    )
