"""The `report` stage: metrics for DVC, tables in every format, the HTML page and a printed summary."""

from collections.abc import Collection
from pathlib import Path

from phrasemill.evaluation.report.closing import closing_lines
from phrasemill.evaluation.report.fct_tables import headline_scores
from phrasemill.evaluation.report.formats import FILE_FORMATS
from phrasemill.evaluation.report.job_tables import job_metrics
from phrasemill.evaluation.report.page import render_page
from phrasemill.evaluation.report.run import Run, read_run
from phrasemill.evaluation.report.sections import build_sections
from phrasemill.evaluation.scores import Mean, TaskScores
from phrasemill.records.tasks import MEANS, TASKS
from phrasemill.settings.models import ModelLists
from phrasemill.settings.supervised import TaskSettings
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout

_PAGE = "report.html"
# The supervised tables score these on the same items as the tasks of the same names.
_SAME_ITEMS = ("ppdb", "semeval", "turney5", "turney10")


def run(lists: ModelLists, supervised: TaskSettings) -> None:
    found = read_run(lists, supervised.all_tasks)
    write_report(found, lists.models, layout.RESULTS)
    print(*closing_lines(found, layout.RESULTS / _PAGE), sep="\n")


def write_report(found: Run, models: Collection[str], folder: Path) -> None:
    sections = build_sections(found)
    tables = {table.name: table for section in sections for table in (*section.tables, *section.folded)}
    write_json(folder / "metrics.json", _metrics(found, models))
    for table in tables.values():
        for extension, render in FILE_FORMATS.items():
            write_text(folder / "tables" / f"{table.name}.{extension}", render(table))
    write_text(folder / _PAGE, render_page(found, sections))


def _metrics(found: Run, models: Collection[str]) -> dict[str, dict[str, float]]:
    """A task that was not run, or has no score, has no entry."""
    metrics = {model: dict[str, float]() for model in models} | job_metrics(found.jobs)
    scored: list[TaskScores | Mean] = [*found.findings.tasks, *found.findings.means]
    for task in scored:
        for name, score in task.rows.items():
            if score.value is not None:
                metrics.setdefault(name, {})[task.name] = round(score.value, 2)
    for name, prediction in found.perplexity.rows.items() if found.perplexity else ():
        if name in models:
            metrics[name]["perplexity"] = round(prediction.perplexity, 2)
    # A name keeps one meaning: the same items for every row, and for a model, what its `encode` scores.
    taken = {*TASKS, *MEANS, "perplexity", *(task.name for task in found.findings.tasks)}
    taken.update(*job_metrics(found.jobs).values())
    for name, scores in headline_scores(found.supervised).items():
        own = metrics.setdefault(name, {})
        for key, value in scores.items():
            while key in own or (key in taken and (name in models or key not in _SAME_ITEMS)):
                key += "-supervised"
            own[key] = round(value, 2)
    return metrics
