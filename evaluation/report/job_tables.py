"""The user's own jobs: a table for each, under a sentence that says whether a model beats the baselines."""

from collections.abc import Callable, Sequence

from phrasemill.evaluation.jobs.scores import FUSED_TEACHER, TEACHER, JobScores
from phrasemill.evaluation.report.comparisons import DIFFERENCE_COLUMNS, TEST_NOTE, difference_cells
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Score
from phrasemill.evaluation.statistics import FEWEST_ITEMS

NO_JOBS = (
    "To see whether these models beat trigram TF-IDF, BM25 and a sentence encoder at your own job, add known "
    "matches to evaluation.matching or judged queries to evaluation.search in params.yaml (see docs/jobs.md)."
)
_ITEMS = {"matching": ("terms", "ids"), "search": ("queries", "documents")}


def verdict(job: JobScores, model: str) -> str:
    """By the main measure. Only a significant difference is a win or a loss."""
    own = job.rows[model]
    start = f"On {job.name}, {model} ({job.measure} {own.value:.1f})"
    if not own.interval:
        items = _ITEMS[job.kind][0]
        return f"{start} cannot be told apart from the baselines: that takes {FEWEST_ITEMS} {items}."
    outcomes: dict[str, list[str]] = {"beats": [], "cannot be told apart from": [], "loses to": []}
    for name in job.baselines:
        gap = own.against[name]
        outcome = (
            ("beats" if gap.value > 0 else "loses to") if gap.significant else "cannot be told apart from"
        )
        outcomes[outcome].append(
            f"{'the ' * (name in (TEACHER, FUSED_TEACHER))}{name} ({job.rows[name].value:.1f})"
        )
    clauses = [f"{outcome} {_listed(names)}" for outcome, names in outcomes.items() if names]
    return f"{start} {_listed(clauses, ', and ')}{'; the teacher was not run' * bool(job.not_run)}."


def _listed(items: Sequence[str], last: str = " and ") -> str:
    return last.join(filter(None, [", ".join(items[:-1]), items[-1]]))


def job_table(job: JobScores, model: str, family: Callable[[str], str | None] = lambda _: "Models") -> Table:
    """With `model`'s lead over each other row. `family` gives a model's heading, or None to leave it out."""
    groups: dict[str, list[list[Cell]]] = {}
    for name in job.rows:
        if heading := "Baselines" if name in job.baselines else family(name):
            scores = (cell for rows in job.measures.values() for cell in _score_cells(rows[name]))
            groups.setdefault(heading, []).append([Cell(name), *scores, *_lead_cells(job, model, name)])
    columns = ["model", *(title for measure in job.measures for title in (measure, f"{measure}, 95%"))]
    columns += ["our lead", "lead, 95%", "p"]
    for name in job.not_run:
        groups["Baselines"].append(cells(name, "not run", *[""] * (len(columns) - 2)))
    items, candidates = _ITEMS[job.kind]
    title = (
        f"{job.kind.capitalize()}, {job.name}: {job.items:,} {items} against {job.candidates:,} {candidates}"
    )
    listed = [Group(*group) for group in groups.items()]
    return Table(f"job-{job.name}", title, columns, listed, _notes(job, model), lead=verdict(job, model))


def _score_cells(score: Score) -> list[Cell]:
    return [figure(score.value), Cell(span(*score.interval) if score.interval else "")]


def _lead_cells(job: JobScores, model: str, rival: str) -> list[Cell]:
    if not (gap := job.rows[model].against.get(rival)):
        return cells("", "", "")
    lead = figure(gap.value, "+.1f", strong=gap.significant)
    return [lead, Cell(span(gap.low, gap.high, "+.1f")), figure(gap.p, ".3f")]


def _notes(job: JobScores, model: str) -> list[str]:
    notes = [f"Scores are × 100. Our lead is {model}'s {job.measure} less the row's, in a paired bootstrap."]
    if job.teacher:
        notes.append(f"The teacher is {job.teacher}: alone by its cosine, and fused as our models are.")
    notes += [f"The teacher was not run: {reason}." for reason in dict.fromkeys(job.not_run.values())]
    if job.set_aside:
        notes.append(f"Set aside: {', '.join(f'{why} ({count:,})' for why, count in job.set_aside.items())}.")
    return notes


def job_tests(jobs: Sequence[JobScores]) -> Table | None:
    rows = [
        [*cells(job.name, measure, model, baseline), *difference_cells(gap)]
        for job in jobs
        for measure, scores in job.measures.items()
        for model in job.models
        for baseline in job.baselines
        if (gap := scores[model].against.get(baseline))
    ]
    columns = ["job", "measure", "model", "baseline", *DIFFERENCE_COLUMNS]
    title = "Each model against each baseline, on your jobs"
    return Table("jobs", title, columns, [Group("", rows)], [TEST_NOTE], text_columns=4) if rows else None


def job_metrics(jobs: Sequence[JobScores]) -> dict[str, dict[str, float]]:
    """The main measure goes by the job's name."""
    metrics: dict[str, dict[str, float]] = {}
    for job in jobs:
        for measure, rows in job.measures.items():
            key = job.name if measure == job.measure else f"{job.name}-{measure.lower()}"
            for name, score in rows.items():
                metrics.setdefault(name, {})[key] = round(score.value or 0, 2)
    return metrics
