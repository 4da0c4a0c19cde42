"""Figures 1 and 2 of Yu and Dredze (2015), from this run."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from matplotlib.axes import Axes

from phrasemill.evaluation.report.fct_published import FIGURE_1
from phrasemill.evaluation.report.fct_scaling import dimension_series
from phrasemill.evaluation.report.plots import Plot, make_plot
from phrasemill.evaluation.tuned.results import TaskResults, mrr_name


def _draw_lines(series: Mapping[str, Mapping[int, float]], label: str, scale: str, axes: Axes) -> None:
    for (name, points), marker in zip(series.items(), "os^vDPX", strict=False):
        axes.plot(list(points), list(points.values()), marker=marker, ms=4, label=name)
    axes.set(xlabel=label, ylabel="score × 100", xscale=scale)
    axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)


def _by_candidates(task: TaskResults, row: str) -> dict[int, float]:
    found = {min(size, task.candidates): task.find(mrr_name(size)) for size in task.sizes}
    return {size: own.rows[row].value or 0 for size, own in found.items() if own}


def supervised_plots(tasks: Sequence[TaskResults]) -> Iterator[Plot]:
    for task in (task for task in tasks if task.name == "ppdb" and len(task.sizes) > 1):
        for vectors, rows in FIGURE_1.items():
            series = {row: _by_candidates(task, row) for row in rows if row in task.rows}
            if len(series) > 1:
                caption = f"PPDB test MRR with {vectors} word vectors (the paper's Figure 1)"
                yield make_plot(caption, 3, partial(_draw_lines, series, "candidates", "log"))
    for title, series in dimension_series(tasks):
        if series:
            yield make_plot(
                f"{title} (the paper's Figure 2)", 2.6, partial(_draw_lines, series, "dimension", "linear")
            )
