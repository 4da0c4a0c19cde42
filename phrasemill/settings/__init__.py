"""`params.yaml`: everything that changes results. The defaults are the quick start."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from phrasemill.records.rows import MAIN_ROWS
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.domain import DomainSettings
from phrasemill.settings.evaluation import EvaluationSettings
from phrasemill.settings.inventory import InventorySettings
from phrasemill.settings.keys import value_at
from phrasemill.settings.models import ModelLists
from phrasemill.settings.parsing import (
    ClusterSettings,
    ParserSettings,
    PhraseSettings,
    TreeSettings,
    VocabularySettings,
)
from phrasemill.settings.peers import GensimSettings, MinilmSettings
from phrasemill.settings.retraining import GateSettings, ReleaseSettings
from phrasemill.settings.section import Mark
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
from phrasemill.settings.warm_start import WarmStartSettings

_NEED_SKIPGRAM = (
    "phrase_models", "tree_models", "own_models", "extra_dimensions", "supervised.tasks", "supervised.pairs",
)  # fmt: skip


class Settings(ModelLists):
    corpus: Annotated[CorpusSettings, Mark.STAYS_WARM] = CorpusSettings()
    parser: ParserSettings = ParserSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    trees: TreeSettings = TreeSettings()
    clusters: ClusterSettings = ClusterSettings()
    phrases: PhraseSettings = PhraseSettings()
    inventory: InventorySettings = InventorySettings()
    training: TrainingSettings = TrainingSettings()
    skipgram: WordModelSettings = WordModelSettings()
    cbow: CbowSettings = CbowSettings()
    cphrase: CphraseSettings = CphraseSettings()
    fct: FctSettings = FctSettings()
    tree_fct: TreeFctSettings = TreeFctSettings()
    domain: DomainSettings = DomainSettings()
    finishing: Annotated[FinishingSettings, Mark.STAYS_WARM] = Field(
        FinishingSettings(), description="for tree-fct, and for the +finished row of each word model"
    )
    supervised: SupervisedSettings = SupervisedSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    warm_start: WarmStartSettings = WarmStartSettings()
    gate: GateSettings = GateSettings()
    releases: ReleaseSettings = ReleaseSettings()
    gensim: GensimSettings = GensimSettings()
    minilm: MinilmSettings = MinilmSettings()

    @property
    def packaged_models(self) -> list[str]:
        """Every model with a folder in `models`."""
        return [*self._trained_models, *self.packaged_variants(self.evaluation.extra_rows)]

    @property
    def _trained_models(self) -> list[str]:
        return [*self.models, *map(tuned_name, self.supervised.pairs)]

    @property
    def released_models(self) -> list[str]:
        """Those that `retrain` puts in a release."""
        kept_out = {record.name for record in self.records if not record.is_released}
        return [name for name in self._trained_models if name not in kept_out]

    @model_validator(mode="after")
    def _seeds_are_new(self) -> Self:
        if any(seed < 0 or seed == self.training.seed for seed in self.extra_seeds):
            raise ValueError("extra_seeds must not be negative or repeat training.seed")
        return self

    @model_validator(mode="after")
    def _skipgram_is_there_if_needed(self) -> Self:
        needing = [key for key in _NEED_SKIPGRAM if value_at(self, key)]
        needing += [record.name for record in self.evaluation.records if record.start]
        if needing and not self.has_skipgram:
            raise ValueError(f"word_models: skipgram must be listed, for {', '.join(needing)}")
        if not self.models:
            raise ValueError("no model is listed; list one in word_models or domain_models")
        return self

    @model_validator(mode="after")
    def _starts_are_trained(self) -> Self:
        if self.has_skipgram and self.fct.start not in self.word_models:
            raise ValueError(f"fct.start is {self.fct.start}, which word_models does not list")
        if self.training.dimension in self.extra_dimensions:
            raise ValueError("extra_dimensions must not repeat training.dimension")
        if self.extra_dimensions and self.training.initial_vectors:
            raise ValueError("extra_dimensions must be [] with training.initial_vectors, which have one size")
        for row in self.supervised.rows:
            size = MAIN_ROWS[row].dimension or self.training.dimension
            if size not in (self.training.dimension, *self.extra_dimensions):
                raise ValueError(f"{row} in supervised.rows needs {size} in extra_dimensions")
        return self

    @model_validator(mode="after")
    def _folders_differ(self) -> Self:
        if shared := set(self.own_models) & set(map(tuned_name, self.supervised.pairs)):
            raise ValueError(f"own_models and supervised.pairs would both make models/{min(shared)}")
        return self

    @model_validator(mode="after")
    def _gated_models_are_made(self) -> Self:
        if unknown := set(self.gate.models) - set(self.released_models):
            raise ValueError(f"gate.models lists {min(unknown)}, which is in no release")
        return self

    @model_validator(mode="after")
    def _gated_jobs_are_listed(self) -> Self:
        if unknown := set(self.gate.jobs or []) - set(self.evaluation.jobs):
            raise ValueError(
                f"gate.jobs lists {min(unknown)}, which is in neither evaluation.matching nor .search"
            )
        return self

    @model_validator(mode="after")
    def _nothing_is_scored_on_what_it_was_tuned_on(self) -> Self:
        scored = [*self.gate.pairs, *self.evaluation.pairs.values()]
        scored += [job.matches for job in self.evaluation.matching.values()]
        tuned = [*self.domain.pairs, *self.domain.synonyms] if self.domain_models else []
        if both := {*map(Path, scored)} & {*map(Path, tuned)}:
            raise ValueError(f"domain would be tuned and scored on {min(both)}; split it into two files")
        return self
