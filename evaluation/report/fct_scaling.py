"""How the supervised rows fare with more candidates and dimensions, and how fast they train."""

from collections.abc import Iterator, Sequence

from phrasemill.evaluation.report.fct_published import EXAMPLES_PER_MS
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure
from phrasemill.evaluation.tuned.results import TaskResults, mrr_name
from phrasemill.settings.supervised import MAIN_CANDIDATES


def speed_table(tasks: Sequence[TaskResults]) -> Table | None:
    rows = []
    for name, row in (item for task in tasks for item in task.rows.items() if item[1].examples_per_ms):
        published = EXAMPLES_PER_MS.get((row.model, row.dimension or 0))
        speeds = figure(row.examples_per_ms), figure(published, ".2f") if published else Cell()
        rows.append([Cell(name), figure(row.dimension, "d"), *speeds])
    note = "PPDB examples in a millisecond of CPU time, with tuned vectors. Published: another machine."
    columns = ["model", "dimension", "examples per ms", "published"]
    return (
        Table(
            "supervised-speed", "Training speed (the paper's section 6.2)", columns, [Group("", rows)], [note]
        )
        if rows
        else None
    )


def candidate_table(task: TaskResults) -> Table | None:
    """The numbers of the paper's Figure 1."""
    if task.name != "ppdb" or len(task.sizes) < 2:
        return None
    found = [measured for size in task.sizes if (measured := task.find(mrr_name(size)))]
    rows = [
        [Cell(row), *(figure(m.rows[row].value) for m in found)]
        for row in task.groups["main"]
        if row in task.rows
    ]
    notes = (
        [f"The corpus gives only {task.candidates:,} candidates."] if task.candidates < task.sizes[-1] else []
    )
    title = "PPDB by number of candidates (the paper's Figure 1)"
    return Table(
        "supervised-candidates", title, ["model", *(m.measure for m in found)], [Group("", rows)], notes
    )


def dimension_series(tasks: Sequence[TaskResults]) -> Iterator[tuple[str, dict[str, dict[int, float]]]]:
    """The panels of the paper's Figure 2: a title, and each model's score by dimension."""
    for task in (task for task in tasks if "dimensions" in task.groups):
        ranks = [mrr_name(size) for size in task.sizes if size <= MAIN_CANDIDATES]
        measures = ranks if task.kind == "words" else task.measures
        for found in filter(None, map(task.find, measures)):
            series: dict[str, dict[int, float]] = {}
            for name in (name for name in task.groups["dimensions"] if name in task.rows):
                row, value = task.rows[name], found.rows[name].value
                if row.dimension and value is not None:
                    series.setdefault(row.model, {})[row.dimension] = value
            yield f"{task.name}, {found.measure}", series


def dimension_table(tasks: Sequence[TaskResults]) -> Table | None:
    panels = dict(dimension_series(tasks))
    sizes = sorted({size for series in panels.values() for own in series.values() for size in own})
    rows = [
        [*cells(title, model), *(figure(own[size]) if size in own else Cell() for size in sizes)]
        for title, series in panels.items()
        for model, own in series.items()
    ]
    columns, title = (
        ["task", "model", *(f"d = {size}" for size in sizes)],
        "By dimension (the paper's Figure 2)",
    )
    return Table("supervised-dimensions", title, columns, [Group("", rows)], text_columns=2) if rows else None
