"""What a run prints at its end. However many models and jobs there are, it fits on one screen."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from phrasemill.evaluation.report.formats import wrap
from phrasemill.evaluation.report.job_tables import verdict
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.summary_tables import level_of, means_on_tests
from phrasemill.evaluation.report.table import figure
from phrasemill.evaluation.scores import Mean, model_of
from phrasemill.records.models import FINISHED, SIF
from phrasemill.records.steps import FINISHED_ROWS
from phrasemill.workspace import layout

MOST_LINES = 29
_MOST_FOR_JOBS, _MOST_FOR_A_NOTE = 8, 4


def closing_lines(run: Run, report: Path) -> list[str]:
    """The table of means gets the lines that the rest leaves."""
    opening = ["", *_note(" ".join([_what_was_read(run), *run.teacher_notes])), *_jobs(run)]
    ending = ["", *_note(" ".join(_not_run(run))), *_next_steps(run), f"Every table, test and plot: {report}"]
    return [*opening, *_means(run, MOST_LINES - len(opening) - len(ending)), *ending]


def _note(text: str) -> list[str]:
    return wrap(text, _MOST_FOR_A_NOTE).splitlines()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _what_was_read(run: Run) -> str:
    documents, sentences, words = (manifest.counts["rows"] for manifest in run.manifests)
    return (
        f"Read {_counted(documents, 'document')}: {run.corpus} in {_counted(sentences, 'sentence')}, "
        f"with a vocabulary of {words:,}."
    )


def _jobs(run: Run) -> list[str]:
    jobs, lines = [job for job in run.jobs if job.models], list[str]()
    for done, job in enumerate(jobs):
        own = wrap(verdict(job, run.model_to_serve(job.models))).splitlines()
        if len(lines) + len(own) >= _MOST_FOR_JOBS:
            return ["", *lines, f"The report has {_counted(len(jobs) - done, 'more job')}."]
        lines += own
    return ["", *lines] if lines else []


def _means(run: Run, room: int) -> list[str]:
    """Each model once, and beside it what finishing and SIF make of it."""
    if not (means := means_on_tests(run.findings) or run.findings.means):
        return ["", "No benchmark has enough scores for a mean."] if run.findings.tasks else []
    rows = {row: score for mean in means for row, score in mean.rows.items()}
    models = list(dict.fromkeys(map(model_of, rows)))
    sif = SIF * any(row.endswith(SIF) for row in rows)
    finished = {model: row + sif for model, row in FINISHED_ROWS.items() if row + sif in rows}
    notes = [f"{model} is finished already." for model in finished if FINISHED_ROWS[model] == model]
    labels = {model: model + "*" * (model in rows and rows[model].is_yardstick) for model in models}
    notes += ["A * marks a model that is never ranked."] * any(
        label != model for model, label in labels.items()
    )

    shown = models[: room - 4]
    if len(shown) < len(models):
        notes.insert(0, f"The report has {_counted(len(models) - len(shown), 'more model')}.")
    title = "Mean scores x 100"
    width = max(map(len, [title, *labels.values()]))
    heading = "  ".join(map(level_of, means))
    lines = [
        f"{title:<{width}}  {'':<{len(heading)}}  {f'|  {FINISHED}{sif}' * bool(finished)}",
        f"{'':<{width}}  {heading}  {f'|  {heading}' * bool(finished)}",
    ]
    for model in shown:
        beside = f"|  {_scores(means, finished.get(model, ''))}" * bool(finished)
        lines.append(f"{labels[model]:<{width}}  {_scores(means, model)}  {beside}")
    return ["", *map(str.rstrip, lines), *wrap(" ".join(notes), 1).splitlines()]


def _scores(means: Sequence[Mean], row: str) -> str:
    texts = (figure(mean.rows[row].value).text if row in mean.rows else "" for mean in means)
    return "  ".join(text.rjust(len(level_of(mean))) for text, mean in zip(texts, means, strict=True))


def _not_run(run: Run) -> Iterator[str]:
    yield from run.not_run_notes
    counts = [
        f"{missing} of {_counted(len(tasks), noun)}"
        for noun, tasks in (("benchmark", run.findings.tasks), ("supervised task", run.supervised))
        if (missing := sum(_is_unreachable(task.not_run) for task in tasks))
    ]
    if counts:
        yield f"Not run, as their files could not be reached: {' and '.join(counts)}."
        yield "The means leave them out, and the next run tries again." if run.findings.means else ""
    for reason in dict.fromkeys(reason for job in run.jobs for reason in job.not_run.values()):
        yield f"The teacher was not run: {reason}."
    if run.perplexity and run.perplexity.not_run:
        yield f"Perplexity was not measured: {run.perplexity.not_run}."
    for task in run.supervised:
        if task.not_run and not _is_unreachable(task.not_run):
            yield f"The supervised task {task.name} was not run: {task.not_run}."


def _is_unreachable(reason: str | None) -> bool:
    return (reason or "").endswith("could not be reached")


def _next_steps(run: Run) -> Iterator[str]:
    made = [name for name in run.curves if name not in run.findings.not_run and run.records[name].is_released]
    if made:
        model = run.model_to_serve(made)
        known = [query for query, found in run.findings.neighbours.items() if found.get(model)]
        query = shlex.quote(known[-1] if known else "any phrase")
        yield f"Try, in the workspace: phrasemill similar {(layout.MODELS / model).as_posix()} {query}"
    if not run.jobs:
        yield "To score the models on your own matching or search job, see docs/jobs.md."
