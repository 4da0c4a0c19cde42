"""The lists of models that a workspace trains."""

import re
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from phrasemill.records.models import MODELS, ModelRecord, choices, own_record
from phrasemill.records.rows import MAIN_ROWS, STUDIES
from phrasemill.settings.own_models import OwnModelSettings
from phrasemill.settings.section import Mark, Section, check_new_names, one_of


def _listed_in(key: str) -> AfterValidator:
    return one_of(choices(key))


class ModelLists(Section):
    word_models: list[Annotated[str, _listed_in("word_models")]] = Field(
        ["skipgram", "cbow", "cphrase"], description="FCT, Tree-FCT and the supervised tasks need skipgram"
    )
    controls: list[Annotated[str, _listed_in("controls")]] = Field(
        [], description="cphrase-random is C-PHRASE over random trees"
    )
    phrase_models: list[Annotated[str, _listed_in("phrase_models")]] = Field(
        ["fct-lm", "sum-lm"],
        description="sum-lm is FCT's baseline; fct-hs and sum-hs use the hierarchical softmax",
    )
    tree_models: list[Annotated[str, _listed_in("tree_models")]] = Field(
        ["tree-fct"], description="C-PHRASE with learned weights"
    )
    domain_models: list[Annotated[str, _listed_in("domain_models")]] = Field(
        ["domain"], description="the model for matching and search; it downloads domain.teacher"
    )
    own_models: Annotated[dict[str, OwnModelSettings], Mark.NO_RETRAIN] = Field(
        {}, description="your own compositions: {NAME: mine.MaxPool}, from mine.py; see docs/extending.md"
    )
    count_models: list[Annotated[str, _listed_in("count_models")]] = Field(
        [], description="dual-space is a supervised baseline"
    )
    extra_seeds: list[int] = Field(
        [], description="train the word models and Tree-FCT again with each of these seeds"
    )
    extra_dimensions: list[Annotated[int, Field(ge=1, le=4096)]] = Field(
        [], description="train fct.start again at these sizes, for the RNN rows and the dimensions study"
    )
    peers: Annotated[list[Annotated[str, _listed_in("peers")]], Mark.NO_RETRAIN] = Field(
        [], description="gensim's skipgram, cbow, fasttext; needs the peers extra"
    )
    yardsticks: Annotated[list[Annotated[str, _listed_in("yardsticks")]], Mark.NO_RETRAIN] = Field(
        [], description="minilm is a transformer, shown for scale"
    )

    @property
    def records(self) -> list[ModelRecord]:
        """Of every listed model."""
        lists = {key: choices(key) for key in ModelLists.model_fields}
        lists["own_models"] = {
            name: own_record(name, own.module, own.objective) for name, own in self.own_models.items()
        }
        return [known[item] for key, known in lists.items() if known for item in getattr(self, key)]

    @property
    def models(self) -> list[str]:
        """Those that get a folder in `models`."""
        return [record.name for record in self.records if record.is_packaged]

    def packaged_variants(self, extra_rows: Collection[str]) -> list[str]:
        return [name for one in self.records if one.is_packaged for name in one.variants(extra_rows)]

    @property
    def has_skipgram(self) -> bool:
        """Without it there are no clusters, phrases, perplexity or supervised tasks."""
        return "skipgram" in self.word_models

    @property
    def reads_shards(self) -> bool:
        return bool(self.word_models or self.controls or self.peers)

    @model_validator(mode="after")
    def _listed_once(self) -> Self:
        for key in ModelLists.model_fields:
            if len(set(items := getattr(self, key))) < len(items):
                raise ValueError(f"{key}: an item is listed twice")
        return self

    @field_validator("own_models")
    @classmethod
    def _names_are_new(cls, models: dict[str, OwnModelSettings]) -> dict[str, OwnModelSettings]:
        studied = (row for _, rows in STUDIES.values() for row in rows)
        derived = (name for name in models if re.search(r"-(seed|d)\d+$|^rnn-\d+$", name))
        check_new_names(models, {*MODELS, *MAIN_ROWS, *studied, *derived, "unigram"})
        return models
