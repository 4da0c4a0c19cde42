"""All that the experiments on one task are given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from phrasemill.settings.supervised import ExperimentSettings


@dataclass(frozen=True)
class Setup:
    chosen: ExperimentSettings
    models: Collection[str]  # those in `data/weights` that rows may start from
    word_model: str
    dimension: int
    extra_dimensions: Sequence[int]
    language_model_negatives: int
    seed: int
