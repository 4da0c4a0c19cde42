"""What an evaluation finds. Scores are × 100, and None where no score can be given."""

from dataclasses import dataclass, field

from phrasemill.evaluation.statistics import SIGNIFICANCE


def model_of(row: str) -> str:
    """The model behind a row such as `MODEL+finished+sif`."""
    return row.partition("+")[0]


@dataclass(frozen=True)
class Policy:
    """What a task does about unknown words."""

    label: str  # short enough to stand beside a score
    meaning: str


@dataclass(frozen=True)
class Difference:
    """One row's score less another's, with its 95% interval and the paired test's p-value."""

    value: float
    low: float
    high: float
    p: float

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE


@dataclass(frozen=True)
class Score:
    covered: int  # items whose every word is known
    value: float | None = None
    interval: tuple[float, float] | None = None
    against: dict[str, Difference] = field(default_factory=dict)
    by_extra_seed: dict[int, float] = field(default_factory=dict)
    is_yardstick: bool = False  # trained on other text, so shown for scale and never ranked
    note: str = ""  # how it was scored, if not as the other rows were


@dataclass(frozen=True)
class TaskScores:
    name: str
    title: str
    level: str
    split: str
    measure: str
    policy: Policy
    items: int = 0
    scored: int = 0  # the items that every row is scored on
    rows: dict[str, Score] = field(default_factory=dict)
    not_run: str | None = None

    @property
    def mean(self) -> str:
        """The one of the means that it counts in."""
        return f"{self.level if self.split == 'test' else self.split}-mean"

    def ranking(self) -> list[str]:
        """The rows that have a score, best first."""
        values = {name: s.value for name, s in self.rows.items() if not (s.value is None or s.is_yardstick)}
        return sorted(values, key=lambda name: -values[name])


@dataclass(frozen=True)
class Mean:
    """Each row's plain mean over some tasks. A row that lacks one of their scores has none."""

    name: str
    tasks: list[str]
    rows: dict[str, Score]
