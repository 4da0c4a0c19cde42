"""The gate's comparison of a candidate's scores with those of earlier releases."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Benchmarks
from phrasemill.evaluation.jobs.credits import Job
from phrasemill.evaluation.jobs.scoring import read_jobs, score_models
from phrasemill.evaluation.loading import load_tasks
from phrasemill.evaluation.scores import Score
from phrasemill.evaluation.scoring import Row, score_rows
from phrasemill.evaluation.statistics import FEWEST_ITEMS
from phrasemill.model.folder import SavedModel
from phrasemill.model.model import Model, load
from phrasemill.records.tasks import Task
from phrasemill.retraining.record import Loss, ModelRecord, Release
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.retraining import GateSettings
from phrasemill.workspace import layout

_CANDIDATE, _CHANCE = "candidate", "chance"
_CHANCE_DIMENSION = 100
_PAIRS = "pairs:"

_Tasks = Mapping[str, Mapping[str, Score]]
"""By task, then by row. A task that was not run has no rows."""


@dataclass(frozen=True)
class Gate:
    settings: GateSettings
    tasks: Mapping[str, Task]
    benchmarks: Benchmarks
    jobs: Mapping[str, Job]

    @classmethod
    def of(cls, settings: GateSettings, listed: JobSettings) -> "Gate":
        """Made before training, so that a fault in a user's file does not wait for it."""
        jobs = {
            name: job for name, job in listed.jobs.items() if settings.jobs is None or name in settings.jobs
        }
        if not (settings.tasks or settings.pairs or jobs):
            remedy = "list a task, gate.pairs, or a job in evaluation.matching or evaluation.search"
            raise PhrasemillError("gate.tasks", "the gate has nothing to measure", remedy)
        tasks, benchmarks = load_tasks(settings.tasks, {_PAIRS + path: path for path in settings.pairs})
        return cls(settings, tasks, benchmarks, read_jobs(jobs))

    def judges(self, model: str) -> bool:
        return model in (self.settings.models or [model])

    def score(self, model: str, draft: Path, current: Release | None, kept: Sequence[Release]) -> ModelRecord:
        """Earlier releases are scored again, so all meet the same items however the tasks have changed."""
        # A space that has been left behind sets no bar, or its best release could never be removed.
        folders = {
            release.name: release.folder / layout.MODELS / model
            for release in kept
            if release.passed and model in release.models and release.base == (current or release).base
        }
        candidate = load(draft / layout.MODELS / model, mmap=True)

        def models() -> Iterator[tuple[str, Model]]:
            yield _CANDIDATE, candidate
            yield from ((name, load(folder, mmap=True)) for name, folder in folders.items())

        def rows() -> Iterator[Row]:
            yield Row(_CHANCE, _untrained(candidate))
            yield from (Row(name, loaded) for name, loaded in models())

        scored = score_rows(rows(), self.tasks, self.benchmarks) if self.tasks else []
        tasks = {task.name: task.rows for task in scored}
        # A job meets no chance row: what its users would lose counts, even if spelling alone does as well.
        tasks |= {job.name: job.rows for job in score_models(self.jobs, models())}
        losses = {name: dict(_losses(tasks, name)) for name in folders}
        best = max(reversed(losses), key=lambda name: _total(losses[name]).points, default=None)
        rivals = [name for name in folders if name in (best, current and current.name)]
        return ModelRecord(
            scores=_scores(tasks, _CANDIDATE),
            chance=_scores({name: tasks[name] for name in tasks if name not in self.jobs}, _CHANCE),
            rivals={name: _scores(tasks, name) for name in rivals},
            losses={name: losses[name] for name in rivals},
            best=best,
        )

    def objections(self, model: str, record: ModelRecord) -> Iterator[str]:
        """Each ends with the setting that would lift it."""
        if (fit := record.alignment) and fit.overlap < self.settings.min_overlap:
            yield (
                f"{model}: its queries find {fit.overlap:.1%} of the neighbours in {fit.base}'s index "
                "(gate.min_overlap; if you can index again, set releases.base to new)"
            )
        if record.mean is None:
            yield f"{model}: the gate could measure nothing (gate.tasks, gate.pairs, gate.jobs)"
            return
        for rival, losses in record.losses.items():
            theirs, total = record.rivals[rival], _total(losses)
            # A task that says nothing counts as a draw, so that the others are held to no stricter limit.
            count = sum(None not in (own, theirs[task]) for task, own in record.scores.items()) or 1
            if (least := total.least / count) > self.settings.max_mean_loss:
                yield (
                    f"{model}: its mean score is {total.points / count:.2f} below {rival}'s, "
                    f"of which {least:.2f} is beyond noise (gate.max_mean_loss)"
                )
            for task, loss in losses.items():
                if loss is None:
                    listed = "gate.pairs" if task.startswith(_PAIRS) else "gate.tasks"
                    yield f"{model}: it has no score on {task}, and {rival} {theirs[task]:.1f} ({listed})"
                elif loss.least > self.settings.max_task_loss:
                    yield (
                        f"{model}: it scores {record.scores[task]:.1f} on {task}, {loss.points:.2f} below "
                        f"{rival}, of which {loss.least:.2f} is beyond noise (gate.max_task_loss)"
                    )


def unjudged(model: str, record: ModelRecord, current: Release | None) -> Iterator[str]:
    """A note on the tasks that could not have stopped this model."""
    if current and current.name in record.losses:
        scored = [task for task, score in record.rivals[current.name].items() if score is not None]
        if tasks := [task for task in scored if task not in record.losses[current.name]]:
            yield (
                f"{model} was not judged on {', '.join(tasks)}, where {current.name} does not clearly beat "
                f"random word vectors, or has under {FEWEST_ITEMS} items"
            )


def _untrained(model: Model) -> Model:
    """What chance gives on any task. On pairs of texts that is far above 0, because they share words."""
    shape = (len(model.vocabulary), _CHANCE_DIMENSION)
    vectors = np.random.default_rng(0).standard_normal(shape, np.float32)
    return Model(SavedModel(_CHANCE, "additive", model.vocabulary, {"input": vectors}, {}))


def _scores(tasks: _Tasks, row: str) -> dict[str, float | None]:
    values = {task: rows[row].value if rows else None for task, rows in tasks.items()}
    return {name: None if value is None else round(value, 2) for name, value in values.items()}


def _losses(tasks: _Tasks, rival: str) -> Iterator[tuple[str, Loss | None]]:
    """On jobs, and the tasks where the rival is above chance. None where only the rival has a score."""
    for task, rows in tasks.items():
        if not rows or not (score := rows[rival]).interval:
            continue
        # Random vectors of the candidate's words have no score where it knows none.
        lead = score.against[_CHANCE].low if _CHANCE in score.against else score.interval[0]
        if lead > 0 or _CHANCE not in rows:
            gap = score.against.get(_CANDIDATE)
            yield (
                task,
                Loss(points=round(gap.value, 2), noise=round(gap.value - gap.low, 2)) if gap else None,
            )


def _total(losses: Mapping[str, Loss | None]) -> Loss:
    """The tasks' noises are taken to be independent."""
    known = [loss for loss in losses.values() if loss]
    return Loss(points=sum(loss.points for loss in known), noise=math.hypot(*(loss.noise for loss in known)))
