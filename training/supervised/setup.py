"""All that the experiments on one task are given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from phrasemill.records.rows import Row, main_rows, own_row, study_rows
from phrasemill.settings.own_models import OwnModelSettings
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
    own_models: Mapping[str, OwnModelSettings] = field(default_factory=dict)

    def plan(self, task: str) -> dict[str, dict[str, Row]]:
        """The rows of the task's `main` table, and those of its studies."""
        studies = study_rows(task, self.chosen.studies, self.dimension, self.extra_dimensions)
        own = {name: own_row(name) for name in self.own_models}
        return {"main": main_rows(self.chosen.rows, self.models) | own, **studies}
