"""The tables of the supervised experiments, with the published figures beside ours."""

from collections.abc import Iterator, Sequence

from phrasemill.evaluation.report.fct_published import ORDERINGS, PUBLISHED
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Difference
from phrasemill.evaluation.tuned.results import MRR, Measured, TaskResults
from phrasemill.records.rows import CONTROL, EXCLUDES_COMPONENTS
from phrasemill.settings.supervised import MAIN_CANDIDATES, tuned_name

_STUDY_TITLES = {
    "tags-only": "FCT with tag features only",
    "initialisation": "Random against pretrained word vectors",
    "accurate-subset": "The most accurate sixth of the training pairs against all (after Table 8)",
    "ablation": "Leaving out features (after Table 9)",
}
_CHOICE_SUFFIXES = {"5-choice": "5", "10-choice": "10", MRR: "-mrr"}


def metric_name(task: TaskResults, measure: str) -> str:
    """As `results/metrics.json` has it."""
    if task.kind == "choice":
        return task.name + _CHOICE_SUFFIXES[measure]
    return task.name if measure == task.measures[0] else f"{task.name}{measure.removeprefix('MRR')}"


def headline_scores(tasks: Sequence[TaskResults]) -> dict[str, dict[str, float]]:
    """By row of the main tables, then by metric."""
    scores: dict[str, dict[str, float]] = {}
    for task in tasks:
        for row in task.groups.get("main", []):
            for measure in task.measures:
                if (
                    (found := task.find(measure))
                    and row in found.rows
                    and (value := found.rows[row].value) is not None
                ):
                    scores.setdefault(row, {})[metric_name(task, measure)] = value
    return scores


def summary_table(tasks: Sequence[TaskResults]) -> Table | None:
    if not tasks:
        return None
    scores = headline_scores(tasks)
    shown = [(task, measure) for task in tasks if not task.not_run for measure in task.measures]
    names = [metric_name(task, measure) for task, measure in shown]
    rows = [
        [Cell(row), *(figure(own[name]) if name in own else Cell() for name in names)]
        for row, own in scores.items()
    ]
    coverage = (
        f"{_size(task.find(measure, 'covered'))}/{_size(task.find(measure))}" for task, measure in shown
    )
    conditions = [cells("measure", *(measure for _, measure in shown)), cells("coverage", *coverage)]
    notes = (
        [f"{CONTROL} is the control: SUM over random vectors, which even unknown words get."] if rows else []
    )
    notes += [f"{task.name} is not run: {task.not_run}." for task in tasks if task.not_run]
    notes += [
        f"models/{tuned_name(task.name)} is the row {task.saved_row}." for task in tasks if task.saved_row
    ]
    groups = [Group("", rows), Group("How it was scored", conditions)]
    return Table("supervised", "Supervised tasks, on all test items", ["model", *names], groups, notes)


def _size(found: Measured | None) -> int:
    return found.items if found else 0


def _is_untrained(task: TaskResults, row: str) -> bool:
    return row in task.rows and task.rows[row].chosen.get("epochs") == 0


def _labelled(task: TaskResults, row: str) -> str:
    return row + " (untrained)" * _is_untrained(task, row)


def _training_notes(task: TaskResults, rows: Sequence[str]) -> Iterator[str]:
    fitted = {name: task.rows[name] for name in rows if name in task.rows}
    if untrained := [name for name in fitted if _is_untrained(task, name)]:
        names = ", ".join(untrained)
        yield f"These rows are left untrained, because training did not help on development data: {names}."
    for name, row in fitted.items():
        if row.corpus_phrases:
            passes = row.corpus_phrases / task.corpus_phrases
            yield f"{name} read {row.corpus_phrases:,} phrases, {passes:.3g} times the corpus."
        if row.chosen.get(EXCLUDES_COMPONENTS) == 0:
            yield (
                f"{name} did better on development data without Turney's rule that a bigram is unlike its "
                "own words, and is scored without it."
            )


def _notes(task: TaskResults, group: str) -> list[str]:
    rows = task.groups[group]
    counts = ", ".join(f"{count:,} {name}" for name, count in task.counts.items())
    notes = [
        *task.notes,
        f"Items: {counts}. Scores are × 100, on the test split; covered items have no unknown word.",
    ]
    if task.kind == "choice":
        notes.append("Wrong choices may be unknown even there. An unknown word scores 0, and a tie is wrong.")
    if task.find(MRR, "other"):
        notes.append("Other items have a target that is not a word of the phrase.")
    if task.kind in ("words", "phrases", "choice") and task.candidates < max(
        task.sizes if task.kind == "phrases" else [MAIN_CANDIDATES]
    ):
        notes.append(f"The corpus gives only {task.candidates:,} candidates.")
    if group == "ablation":
        notes.append("The published figures are from the paper's development split.")
    notes += _training_notes(task, rows)
    return notes + [f"{row} is not run: {task.skipped[row]}." for row in rows if row in task.skipped]


def task_table(task: TaskResults, group: str = "main") -> Table:
    """Each measure on all items, on the subsets, and as published."""
    rows = [row for row in task.groups[group] if row in task.rows]
    columns = ["model", "objective", "vectors"]
    lines = [
        cells(row, task.rows[row].objective, "tuned" if task.rows[row].tunes_words else "fixed")
        for row in rows
    ]

    def add(title: str, own: Sequence[Cell]) -> None:
        columns.append(title)
        for line, cell in zip(lines, own, strict=True):
            line.append(cell)

    for measure in task.measures:
        if not (whole := task.find(measure)):
            continue
        scores = [whole.rows[row] for row in rows]
        best = max((score.value for score in scores if score.value is not None), default=None)
        spans = [span(*score.interval) if score.interval else "" for score in scores]
        is_wide = len(task.measures) > 2
        prefix = f"{measure} " if len(task.measures) > 1 else ""
        add(
            measure,
            [
                figure(s.value, detail=text * is_wide, strong=s.value == best)
                for s, text in zip(scores, spans, strict=True)
            ],
        )
        if not is_wide:
            add(f"{prefix}95% interval", cells(*spans))
        for part in (task.find(measure, "covered"), task.find(measure, "other")):
            if part:
                add(f"{prefix}{part.subset} ({part.items:,})", [figure(part.rows[row].value) for row in rows])
        published = [PUBLISHED.get((task.name, measure, row)) for row in rows]
        if any(published):
            add(f"{prefix}published", [figure(score, ".2f") if score else Cell() for score in published])
    name, title = (
        (task.name, task.title) if group == "main" else (f"{task.name}-{group}", _STUDY_TITLES[group])
    )
    return Table(
        f"supervised-{name}", title, columns, [Group("", lines)], _notes(task, group), text_columns=3
    )


def study_tables(task: TaskResults) -> list[Table]:
    return [task_table(task, group) for group in task.groups if group in _STUDY_TITLES]


def _verdict(gap: Difference) -> str:
    if not gap.significant:
        return "no clear difference"
    return "holds" if gap.value > 0 else "reversed"


def ordering_table(tasks: Sequence[TaskResults]) -> Table | None:
    rows = []
    for task in tasks:
        for measure in task.measures[: 2 if task.kind == "choice" else 1] if not task.not_run else ():
            for found in filter(None, (task.find(measure), task.find(measure, "other"))):
                for row, rival in ORDERINGS:
                    if row in found.rows and (gap := found.rows[row].against.get(rival)):
                        ordering = f"{_labelled(task, row)} over {_labelled(task, rival)}"
                        where = cells(metric_name(task, measure), found.subset, ordering, _verdict(gap))
                        rows.append(
                            [
                                *where,
                                figure(gap.value, "+.1f"),
                                Cell(span(gap.low, gap.high)),
                                figure(gap.p, ".3f"),
                            ]
                        )
    columns = ["task", "items", "ordering", "verdict", "difference", "95% interval", "p"]
    note = "Paired bootstrap tests over items, at 5% each, with no correction for their number and one seed."
    title = "The paper's orderings"
    return (
        Table("supervised-orderings", title, columns, [Group("", rows)], [note], text_columns=4)
        if rows
        else None
    )


def every_score(tasks: Sequence[TaskResults]) -> Table | None:
    rows = [
        [
            *cells(task.name, found.split, found.measure, found.subset, row),
            figure(found.items, ",d"),
            *map(figure, (score.value, *(score.interval or (None, None)))),
        ]
        for task in tasks
        for found in task.measured
        for row, score in found.rows.items()
    ]
    columns = ["task", "split", "measure", "subset", "model", "items", "score", "low", "high"]
    title = "Every supervised score × 100, with its 95% bootstrap interval"
    return Table("supervised-scores", title, columns, [Group("", rows)], text_columns=5) if rows else None


def choice_table(tasks: Sequence[TaskResults]) -> Table | None:
    rows = [
        [
            *cells(task.name, name, ", ".join(f"{key} {value:g}" for key, value in row.chosen.items())),
            figure(row.development),
        ]
        for task in tasks
        for name, row in task.rows.items()
        if row.chosen
    ]
    columns, title = ["task", "model", "chosen", "development score"], "Settings chosen on development data"
    note = "Each development score is the best of those tried, so it flatters its row."
    return (
        Table("supervised-settings", title, columns, [Group("", rows)], [note], text_columns=3)
        if rows
        else None
    )


def count_table(tasks: Sequence[TaskResults]) -> Table | None:
    groups = []
    for task in (task for task in tasks if task.counts):
        counts = task.counts | {f"dropped: {why}": count for why, count in task.dropped.items()}
        groups.append(Group(task.name, [[Cell(name), figure(count, ",d")] for name, count in counts.items()]))
    return (
        Table("supervised-items", "What each task kept and dropped", ["item", "count"], groups)
        if groups
        else None
    )
