"""`params.yaml`: everything that changes results. The defaults are the quick start."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.evaluation import EvaluationSettings
from phrasemill.settings.inventory import InventorySettings
from phrasemill.settings.parsing import (
    ClusterSettings,
    ParserSettings,
    PhraseSettings,
    TreeSettings,
    VocabularySettings,
)
from phrasemill.settings.peers import GensimSettings, MinilmSettings, PeerName
from phrasemill.settings.retraining import GateSettings, ReleaseSettings, WarmStartSettings
from phrasemill.settings.section import Section
from phrasemill.settings.supervised import SupervisedSettings, tuned_name
from phrasemill.settings.training import (
    CbowSettings,
    CphraseSettings,
    FctSettings,
    FinishingSettings,
    TrainingSettings,
    TreeFctSettings,
    WordModelSettings,
)


class Settings(Section):
    corpus: CorpusSettings = CorpusSettings()
    parser: ParserSettings = ParserSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    trees: TreeSettings = TreeSettings()
    clusters: ClusterSettings = ClusterSettings()
    phrases: PhraseSettings = PhraseSettings()
    inventory: InventorySettings = InventorySettings()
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
    training: TrainingSettings = TrainingSettings()
    skipgram: WordModelSettings = WordModelSettings()
    cbow: CbowSettings = CbowSettings()
    cphrase: CphraseSettings = CphraseSettings()
    fct: FctSettings = FctSettings()
    tree_fct: TreeFctSettings = TreeFctSettings()
    finishing: FinishingSettings = Field(
        FinishingSettings(), description="for tree-fct, and for a second row of each peer"
    )
    supervised: SupervisedSettings = SupervisedSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    warm_start: WarmStartSettings = WarmStartSettings()
    gate: GateSettings = GateSettings()
    releases: ReleaseSettings = ReleaseSettings()
    peers: list[PeerName] = Field([], description="gensim's skipgram, cbow, fasttext; needs the peers extra")
    gensim: GensimSettings = GensimSettings()
    yardsticks: list[Literal["minilm"]] = Field([], description="minilm is a transformer; needs it too")
    minilm: MinilmSettings = MinilmSettings()

    @property
    def models(self) -> list[str]:
        """Every model with a folder in `data/weights`, apart from those of extra seeds."""
        return [*self.word_models, *self.controls, *self.phrase_models, *self.tree_models]

    @property
    def packaged_models(self) -> list[str]:
        """Every model with a folder in `models`."""
        return [*self.models, *map(tuned_name, self.supervised.pairs)]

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

    @model_validator(mode="after")
    def _seeds_are_new(self) -> Self:
        if any(seed < 0 or seed == self.training.seed for seed in self.extra_seeds):
            raise ValueError("extra_seeds must not be negative or repeat training.seed")
        return self

    @model_validator(mode="after")
    def _starts_are_trained(self) -> Self:
        if self.fct.start not in self.word_models:
            raise ValueError(f"fct.start is {self.fct.start}, which word_models does not list")
        if self.training.dimension in self.extra_dimensions:
            raise ValueError("extra_dimensions must not repeat training.dimension")
        if self.extra_dimensions and self.training.initial_vectors:
            raise ValueError("extra_dimensions must be [] with training.initial_vectors, which have one size")
        for row in self.supervised.rows:
            size = int(row.split("-")[1]) if row.startswith("rnn-") else self.training.dimension
            if size not in (self.training.dimension, *self.extra_dimensions):
                raise ValueError(f"{row} in supervised.rows needs {size} in extra_dimensions")
        return self

    @model_validator(mode="after")
    def _gated_models_are_made(self) -> Self:
        if unknown := set(self.gate.models) - set(self.packaged_models):
            raise ValueError(f"gate.models lists {min(unknown)}, which no list of models does")
        return self


def seeded_name(model: str, seed: int) -> str:
    """The folder in `data/weights` of a word model trained with one of the extra seeds."""
    return f"{model}-seed{seed}"


def resized_name(model: str, dimension: int) -> str:
    """The folder in `data/weights` of a word model trained at one of the extra dimensions."""
    return f"{model}-d{dimension}"
