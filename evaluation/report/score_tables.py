"""Tables of scores. Each has the coverage and the unknown-word policy beside them."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from phrasemill.evaluation.report.published import published_scores
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Score, TaskScores
from phrasemill.evaluation.statistics import FEWEST_ITEMS

if TYPE_CHECKING:
    from phrasemill.evaluation.report.run import Run

SEED_NOTE = (
    "The tables of scores show the first seed. Their intervals cover the choice of items, not of seeds."
)


def row_names(tasks: Sequence[TaskScores]) -> list[str]:
    return list(dict.fromkeys(name for task in tasks for name in task.rows))


def score_table(
    name: str, title: str, tasks: Sequence[TaskScores], run: "Run", published_level: str | None = None
) -> Table | None:
    """Rows by tasks, as in the papers."""
    if not tasks:
        return None
    lines: dict[str, list[list[Cell]]] = {}
    for row in row_names(tasks):
        lines.setdefault(run.heading_of(row), []).append(
            [Cell(row), *(_score_cell(task, row) for task in tasks)]
        )
    for model in run.findings.not_run:
        lines.setdefault(run.heading_of(model), []).append(cells(model, *["not run"] * len(tasks)))
    groups = [Group(*group) for group in lines.items()]
    groups.append(Group("How it was scored", _conditions(tasks)))
    for source, models in (published_scores(published_level) if published_level else {}).items():
        rows = [
            [Cell(model), *(figure(scores[t.name], "d") if t.name in scores else Cell() for t in tasks)]
            for model, scores in models.items()
            if any(task.name in scores for task in tasks)
        ]
        groups += [Group(source, rows)] if rows else []
    return Table(name, title, ["model", *(task.name for task in tasks)], groups, _notes(tasks))


def _score_cell(task: TaskScores, row: str) -> Cell:
    if task.not_run:
        return Cell("not run")
    if row not in task.rows:
        return Cell()
    score = task.rows[row]
    best = bool(task.ranking()) and score.value == task.rows[task.ranking()[0]].value
    return figure(score.value, detail=span(*score.interval) if score.interval else "", strong=best)


def _conditions(tasks: Sequence[TaskScores]) -> list[list[Cell]]:
    """The ranked rows of one workspace share a vocabulary, and so their coverage."""
    rows = (
        [own for own in task.rows.values() if not own.is_yardstick] or task.rows.values() for task in tasks
    )
    coverage = (
        f"{min(score.covered for score in own)}/{task.items}" if own else ""
        for task, own in zip(tasks, rows, strict=True)
    )
    return [
        cells("measure", *(task.measure for task in tasks)),
        cells("coverage", *coverage),
        cells("unknown words", *(task.policy.label for task in tasks)),
    ]


def _notes(tasks: Sequence[TaskScores]) -> list[str]:
    policies = dict.fromkeys(f'"{task.policy.label}": {task.policy.meaning}' for task in tasks)
    notes = [f"Coverage counts the items with no unknown word. Unknown words, {'; '.join(policies)}."]
    notes.append("A row that makes vectors from spelling is scored with them.")
    notes += [f"On {t.name}, {row} {own.note}." for t in tasks for row, own in t.rows.items() if own.note]
    if any(score.value is None for task in tasks for score in task.rows.values()):
        notes.append("n/a: too few words are known, or every item got the same prediction.")
    if any(0 < task.scored < FEWEST_ITEMS for task in tasks):
        notes.append(f"A score on fewer than {FEWEST_ITEMS} items gets no interval and no significance test.")
    return notes + [f"{task.name} is not run: {task.not_run}." for task in tasks if task.not_run]


def every_score(tasks: Sequence[TaskScores]) -> Table | None:
    """A line for each score, with its 95% bootstrap interval."""
    rows = []
    for task in tasks:
        for name, score in task.rows.items():
            low, high = score.interval or (None, None)
            conditions = cells(f"{score.covered}/{task.items}", task.policy.label)
            rows.append(
                [*cells(task.name, name, task.measure), *map(figure, (score.value, low, high)), *conditions]
            )
        if task.not_run:
            rows.append(cells(task.name, "", task.measure, "not run", "", "", "", ""))
    columns = ["task", "model", "measure", "score", "low", "high", "coverage", "unknown words"]
    title = "Scores × 100, with 95% bootstrap intervals (low to high)"
    return Table("scores", title, columns, [Group("", rows)], _notes(tasks), text_columns=3) if rows else None


def seed_table(tasks: Sequence[TaskScores]) -> Table | None:
    names = [
        name for name in row_names(tasks) if any(t.rows[name].by_extra_seed for t in tasks if name in t.rows)
    ]
    if not names:
        return None
    rows = [
        [Cell(task.name), *(spread_over_seeds(task.rows.get(name)) for name in names)]
        for task in tasks
        if task.rows
    ]
    seeds = 1 + max(len(score.by_extra_seed) for task in tasks for score in task.rows.values())
    title = f"Each task's mean ± standard deviation over {seeds} training seeds"
    return Table("seeds", title, ["task", *names], [Group("", rows)], [SEED_NOTE])


def spread_over_seeds(score: Score | None) -> Cell:
    if score is None:
        return Cell()
    if score.value is None or not score.by_extra_seed:
        return Cell("n/a")
    values = [score.value, *score.by_extra_seed.values()]
    return Cell(f"{fmean(values):.1f} ± {stdev(values):.1f}")
