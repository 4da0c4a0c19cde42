"""What scoring the user's jobs finds."""

from dataclasses import dataclass, field
from typing import Literal

from phrasemill.evaluation.scores import Score

# No model in a workspace can have these names.
TRIGRAMS, BM25, TEACHER, FUSED_TEACHER = "trigram TF-IDF", "BM25", "teacher alone", "teacher fused"
BASELINES = {
    TRIGRAMS: "The cosine of scikit-learn's TF-IDF vectors of character trigrams.",
    BM25: "Keyword search over stemmed words, with no vectors.",
    TEACHER: "The cosine of the teacher's own vectors.",
    FUSED_TEACHER: "The teacher in our model's place, with the same character evidence or BM25.",
}


@dataclass(frozen=True)
class JobScores:
    name: str
    kind: Literal["matching", "search"]
    items: int  # terms or queries
    candidates: int  # ids or documents
    set_aside: dict[str, int]  # by reason
    measures: dict[str, dict[str, Score]]  # the main one first, and each by row. A baseline is a yardstick
    teacher: str | None = None
    not_run: dict[str, str] = field(default_factory=dict)  # the reason, by baseline

    @property
    def measure(self) -> str:
        return next(iter(self.measures))

    @property
    def rows(self) -> dict[str, Score]:
        return self.measures[self.measure]

    @property
    def models(self) -> list[str]:
        return [name for name, score in self.rows.items() if not score.is_yardstick]

    @property
    def baselines(self) -> list[str]:
        return [name for name, score in self.rows.items() if score.is_yardstick]
