"""The lists of models that a workspace trains."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from phrasemill.settings.peers import PeerName
from phrasemill.settings.section import Mark, Section


class ModelLists(Section):
    word_models: list[Literal["skipgram", "cbow", "cphrase"]] = Field(
        ["skipgram", "cbow", "cphrase"], description="skipgram is needed: the clusters come from it"
    )
    controls: list[Literal["cphrase-random"]] = Field(
        [], description="cphrase-random is C-PHRASE over random trees"
    )
    phrase_models: list[Literal["fct-lm", "sum-lm", "fct-hs", "sum-hs"]] = Field(
        ["fct-lm", "sum-lm"],
        description="sum-lm is FCT's baseline; fct-hs and sum-hs use the hierarchical softmax",
    )
    tree_models: list[Literal["tree-fct"]] = Field(["tree-fct"], description="C-PHRASE with learned weights")
    count_models: list[Literal["dual-space"]] = Field([], description="dual-space is a supervised baseline")
    extra_seeds: list[int] = Field([], description="train the word models again with each of these seeds")
    extra_dimensions: list[Annotated[int, Field(ge=1, le=4096)]] = Field(
        [], description="train fct.start again at these sizes, for the RNN rows and the dimensions study"
    )
    peers: Annotated[list[PeerName], Mark.NO_RETRAIN] = Field(
        [], description="gensim's skipgram, cbow, fasttext; needs the peers extra"
    )
    yardsticks: Annotated[list[Literal["minilm"]], Mark.NO_RETRAIN] = Field(
        [], description="minilm is a transformer; needs the peers extra"
    )

    @property
    def models(self) -> list[str]:
        """Every model with a folder in `data/weights`, apart from those of extra seeds."""
        return [*self.word_models, *self.controls, *self.phrase_models, *self.tree_models]

    @field_validator(
        "word_models",
        "controls",
        "phrase_models",
        "tree_models",
        "count_models",
        "extra_seeds",
        "extra_dimensions",
        "peers",
        "yardsticks",
    )
    @classmethod
    def _listed_once(cls, items: list[object]) -> list[object]:
        if len(set(items)) < len(items):
            raise ValueError("an item is listed twice")
        return items

    @field_validator("word_models")
    @classmethod
    def _has_skipgram(cls, names: list[str]) -> list[str]:
        if "skipgram" not in names:
            raise ValueError("skipgram must be listed, because clusters and FCT start from it")
        return names
