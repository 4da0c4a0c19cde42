"""The gate's comparison of a candidate's scores with those of earlier releases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Benchmarks
from phrasemill.evaluation.loading import load_tasks
from phrasemill.evaluation.scoring import Row, score_rows
from phrasemill.model.model import load
from phrasemill.records.tasks import Task
from phrasemill.retraining.record import ModelRecord, Release
from phrasemill.settings.retraining import GateSettings
from phrasemill.workspace import layout

Scores = Mapping[str, float | None]


@dataclass(frozen=True)
class Gate:
    settings: GateSettings
    tasks: Mapping[str, Task]
    benchmarks: Benchmarks

    @classmethod
    def of(cls, settings: GateSettings) -> "Gate":
        """Made before training, so that a fault in a file of pairs does not wait for it."""
        if not (settings.tasks or settings.pairs):
            raise PhrasemillError(
                "gate.tasks", "the gate has nothing to measure", "list a task or gate.pairs"
            )
        return cls(settings, *load_tasks(settings.tasks, {f"pairs:{path}": path for path in settings.pairs}))

    def judges(self, model: str) -> bool:
        return model in (self.settings.models or [model])

    def score(self, model: str, draft: Path, current: Release | None, kept: Sequence[Release]) -> ModelRecord:
        """Earlier releases are scored again, so all meet the same items however the tasks have changed."""
        folders = {
            release.name: release.folder for release in kept if release.passed and model in release.models
        }
        rows = (
            Row(name, load(root / layout.MODELS / model)) for name, root in {"": draft, **folders}.items()
        )
        scores: dict[str, dict[str, float | None]] = {name: {} for name in ("", *folders)}
        for task in score_rows(rows, self.tasks, self.benchmarks):
            for name, own in scores.items():
                value = None if task.not_run else task.rows[name].value
                own[task.name] = None if value is None else round(value, 2)
        candidate = scores.pop("")
        # Each rival's lead is taken over the tasks that both have a score on.
        best = max(reversed(scores), key=lambda name: _mean_loss(candidate, scores[name]), default=None)
        rivals = {name: own for name, own in scores.items() if name in (best, current and current.name)}
        return ModelRecord(scores=candidate, rivals=rivals, best=best)

    def objections(self, model: str, record: ModelRecord) -> Iterator[str]:
        if record.mean is None:
            yield f"{model}: the gate could measure nothing (gate.tasks, gate.pairs)"
            return
        for rival, theirs in record.rivals.items():
            if (loss := _mean_loss(record.scores, theirs)) > self.settings.max_mean_loss:
                yield f"{model}: its mean score is {loss:.2f} below {rival}'s (gate.max_mean_loss)"
            for task, own in record.scores.items():
                other = theirs[task]
                if other is not None and (own is None or other - own > self.settings.max_task_loss):
                    score = "has no score" if own is None else f"scores {own:.1f}"
                    yield f"{model}: it {score} on {task}, and {rival} {other:.1f} (gate.max_task_loss)"
        if (fit := record.alignment) and fit.overlap < self.settings.min_overlap:
            yield (
                f"{model}: its queries find {fit.overlap:.1%} of the neighbours in {fit.base}'s index "
                "(gate.min_overlap; if you can index again, set releases.base to new)"
            )


def _mean_loss(own: Scores, theirs: Scores) -> float:
    pairs = ((own[task], theirs[task]) for task in own)
    losses = [other - score for score, other in pairs if score is not None and other is not None]
    return round(fmean(losses), 6) if losses else float("-inf")
