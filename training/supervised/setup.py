"""All that the experiments on one task are given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from phrasemill.records.rows import Row, main_rows, study_rows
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

    def plan(self, task: str) -> dict[str, dict[str, Row]]:
        """The rows of the task's `main` table, and those of its studies."""
        studies = study_rows(task, self.chosen.studies, self.dimension, self.extra_dimensions)
        return {"main": main_rows(self.chosen.rows, self.models), **studies}
