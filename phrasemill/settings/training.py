"""Settings of the training stages."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from phrasemill.settings.parsing import Device
from phrasemill.settings.section import CountOrAuto, Mark, RateOrAuto, Section

_TOKENS_TO_READ, _MOST_EPOCHS = 600_000_000, 10
_SHORT_RUN_TOKENS = 150_000_000


class TrainingSettings(Section):
    dimension: int = Field(300, ge=1, le=4096, description="the length of each vector")
    seed: int = Field(1, ge=0, lt=2**32)
    workers: Annotated[int, Mark.NO_RETRAIN] = Field(
        1, ge=1, description="training threads; results repeat exactly only with 1"
    )
    device: Device = Field("cpu", description="cpu, cuda or cuda:N")
    step_blocks: CountOrAuto = Field(
        0, description="batch size; above 1 uses autograd; auto is compiled SGD on a CPU, and 1024 on a GPU"
    )
    adagrad_rate: float = Field(0.18, gt=0, description="the word models' learning rate under autograd")
    initial_vectors: Annotated[str | None, Mark.FILE] = Field(
        None, description="a word2vec, GloVe or fastText file to start from; its words join the vocabulary"
    )


class WordModelSettings(Section):
    epochs: CountOrAuto = Field(0, description="auto is 10 up to 60M tokens, and falls to 1 at 400M")
    learning_rate: float = Field(0.05, gt=0, description="SGD's first rate, which falls linearly")
    window: int = Field(5, ge=1, le=100, description="the most context words on each side")
    negatives: int = Field(10, ge=1, le=1000)
    subsample: float = Field(
        1e-4, ge=0, le=1, description="words above this frequency are subsampled; 0 keeps all"
    )

    def sized_for(self, tokens: int) -> Self:
        if self.epochs:
            return self
        return self.model_copy(
            update={"epochs": min(max(round(_TOKENS_TO_READ / (tokens or 1)), 1), _MOST_EPOCHS)}
        )


class CbowSettings(WordModelSettings):
    learning_rate: RateOrAuto = Field(
        0, description="SGD's first rate; auto is 0.1, or 0.05 if all passes read over 150M tokens"
    )
    negatives: int = Field(5, ge=1, le=1000)

    def sized_for(self, tokens: int) -> Self:
        """A short run learns too little at the lower rate. In a long one, the loss climbs at the higher."""
        sized = super().sized_for(tokens)
        rate = 0.1 if sized.epochs * tokens <= _SHORT_RUN_TOKENS else 0.05
        return sized.model_copy(update={"learning_rate": self.learning_rate or rate})


class CphraseSettings(WordModelSettings):
    learning_rate: float = Field(0.025, gt=0, description="SGD's first rate, which falls linearly")
    window: int = Field(5, ge=1, le=100, description="c1: a constituent of height h sees c1 + h * c2 words")
    window_growth: int = Field(2, ge=0, le=100, description="c2: more context words for each level of height")
    min_height: int = Field(
        0, ge=0, description="train only constituents at least this tall; a word has height 0"
    )
    max_height: int | None = Field(
        None, ge=0, description="train only constituents at most this tall; null is no limit"
    )

    @model_validator(mode="after")
    def _heights_in_order(self) -> Self:
        if self.max_height is not None and self.max_height < self.min_height:
            raise ValueError("max_height is below min_height")
        return self


class TreeFctSettings(CphraseSettings):
    weight_rate: float = Field(
        0.1, ge=0, description="AdaGrad's learning rate for the word weights; 0 gives C-PHRASE"
    )
    strength: float = Field(0.3, ge=0, le=2, description="encode raises the learned weights to this power")
    first_word: float = Field(
        0.2, ge=-2, le=2, description="added to the log weight of a noun or adjective that opens a text"
    )


class FinishingSettings(Section):
    output_share: float = Field(
        0.5, ge=0, le=1, description="a word's vector = its input vector + this * its output vector"
    )
    whitening: float | None = Field(
        0.4, ge=0, le=1, description="0 only centres the vectors, 1 whitens them fully; null does neither"
    )
    spelling: bool = Field(
        True, description="character n-grams help rare words and stand in for unknown ones"
    )


class FctSettings(Section):
    start: Literal["skipgram", "cbow"] = Field("skipgram", description="the word model that FCT starts from")
    epochs: int = Field(1, ge=1)
    learning_rate: float = Field(0.01, gt=0, description="the first rate, which falls linearly")
    negatives: int = Field(15, ge=1, le=1000, description="noise words for each context word")
