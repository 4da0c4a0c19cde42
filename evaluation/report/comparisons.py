"""Who won what, and whether that is significant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure
from phrasemill.evaluation.scores import Difference, TaskScores, model_of
from phrasemill.evaluation.statistics import RESAMPLES, SIGNIFICANCE

Rivals = Mapping[str, Sequence[str]]
"""By row, the rows that it sets out to beat. The rows of every other model are baselines."""
SIGNIFICANCE_NOTE = (
    f"Significant means p < {SIGNIFICANCE} in a two-sided paired bootstrap "
    f"over items ({RESAMPLES:,} resamples). Tests are not corrected for their number: "
    f"among equal models, one in {1 / SIGNIFICANCE:.0f} would pass."
)
TEST_NOTE = f"Low to high is the 95% interval. {SIGNIFICANCE_NOTE}"
DIFFERENCE_COLUMNS = ["difference", "low", "high", "p", "significant"]


@dataclass(frozen=True)
class Duel:
    model: str
    rival: str
    differences: dict[str, Difference]  # by task

    @property
    def outcomes(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {"better": [], "worse": [], "no clear difference": []}
        for task, gap in self.differences.items():
            clear = "better" if gap.value > 0 else "worse"
            found[clear if gap.significant else "no clear difference"].append(task)
        return found

    def summary(self) -> str:
        counts = ", ".join(f"{outcome} on {len(tasks)}" for outcome, tasks in self.outcomes.items())
        return f"{self.model} against {self.rival}: {counts}"


def duels(tasks: Sequence[TaskScores], rivals: Rivals) -> list[Duel]:
    found = (
        Duel(model, rival, {task.name: gap for task in tasks if (gap := _difference(task, model, rival))})
        for model, own in rivals.items()
        for rival in own
    )
    return [duel for duel in found if duel.differences]


def _difference(task: TaskScores, model: str, rival: str) -> Difference | None:
    return task.rows[model].against.get(rival) if model in task.rows else None


def difference_cells(gap: Difference) -> list[Cell]:
    numbers = [figure(value, "+.1f") for value in (gap.value, gap.low, gap.high)]
    return [*numbers, figure(gap.p, ".3f"), Cell("yes" if gap.significant else "no", strong=gap.significant)]


def headline(tasks: Sequence[TaskScores]) -> str:
    """How many tasks each row tops, and on how many its lead is significant."""
    leads: dict[str, list[bool]] = {}
    for task in tasks:
        if len(ranking := task.ranking()) > 1 and (gap := _difference(task, *ranking[:2])):
            leads.setdefault(ranking[0] if gap.value else "a tie", []).append(gap.significant)
    if not leads:
        return "No test task has two scores to compare."
    order = sorted(leads, key=lambda name: (name == "a tie", -len(leads[name])))
    tops = ", ".join(f"{name} on {len(leads[name])}" for name in order)
    total, clear = sum(map(len, leads.values())), sum(map(sum, leads.values()))
    return f"Top score on {total} test tasks: {tops}. The lead over the runner-up is significant on {clear}."


def winners(tasks: Sequence[TaskScores]) -> Table | None:
    rows = []
    for task in tasks:
        if len(ranking := task.ranking()) > 1 and (gap := _difference(task, *ranking[:2])):
            best = Cell(ranking[0] if gap.value else f"{ranking[0]} (tie)", strong=gap.significant)
            rows.append([Cell(task.name, detail=task.title), best, Cell(ranking[1]), *difference_cells(gap)])
    columns = ["task", "best", "runner-up", *DIFFERENCE_COLUMNS]
    title = "The best row of each task against the runner-up"
    return Table("winners", title, columns, [Group("", rows)], [TEST_NOTE], text_columns=3) if rows else None


def against_best_baseline(tasks: Sequence[TaskScores], rivals: Rivals) -> Table | None:
    rows = []
    for model in rivals:
        for task in tasks:
            baseline = next((name for name in task.ranking() if model_of(name) not in rivals), "")
            if gap := _difference(task, model, baseline):
                rows.append([*cells(model, task.name, baseline), *difference_cells(gap)])
    columns = ["model", "task", "best baseline", *DIFFERENCE_COLUMNS]
    title = "Each composition model against each task's best baseline"
    return (
        Table("significance", title, columns, [Group("", rows)], [TEST_NOTE], text_columns=3)
        if rows
        else None
    )


def head_to_head(tasks: Sequence[TaskScores], rivals: Rivals) -> Table | None:
    rows = [
        [*cells(duel.model, duel.rival, task), *difference_cells(gap)]
        for duel in duels(tasks, rivals)
        for task, gap in duel.differences.items()
    ]
    columns = ["model", "rival", "task", *DIFFERENCE_COLUMNS]
    title = "Each composition model against its rivals"
    return Table("rivals", title, columns, [Group("", rows)], [TEST_NOTE], text_columns=3) if rows else None
