"""The means over each level's tasks, and whether a headline model's lead in them is significant."""

from collections.abc import Iterator

from phrasemill.evaluation.findings import Findings
from phrasemill.evaluation.report.comparisons import DIFFERENCE_COLUMNS, TEST_NOTE, difference_cells
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.score_tables import SEED_NOTE, row_names, spread_over_seeds
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Mean, Score
from phrasemill.records.models import THIS_RUN

_LEVELS = {"own-mean": "your pairs", "dev-mean": "development"}


def means_on_tests(findings: Findings) -> list[Mean]:
    return [mean for mean in findings.means if mean.name != "dev-mean"]


def seed_notes(findings: Findings) -> list[str]:
    is_seeded = any(score.by_extra_seed for mean in findings.means for score in mean.rows.values())
    return [SEED_NOTE] * is_seeded


def _rows(run: Run) -> dict[str, Score]:
    found = {name: score for mean in means_on_tests(run.findings) for name, score in mean.rows.items()}
    return {name: found[name] for name in row_names(run.tasks()) if name in found}


def level_of(mean: Mean) -> str:
    return _LEVELS.get(mean.name) or mean.name.removesuffix("-mean") + "s"


def _mean_cells(mean: Mean, row: str) -> list[Cell]:
    if not (score := mean.rows.get(row)) or not score.interval:
        return cells("", "")
    best = max((other.value or 0 for other in mean.rows.values() if not other.is_yardstick), default=None)
    return [figure(score.value, strong=score.value == best), Cell(span(*score.interval))]


def summary(run: Run) -> Table | None:
    means, groups = means_on_tests(run.findings), dict[str, list[list[Cell]]]()
    for name in _rows(run):
        row = [Cell(name), *(cell for mean in means for cell in _mean_cells(mean, name))]
        groups.setdefault(run.family_of(name).title or f"This run: {run.corpus}", []).append(row)
    if not groups:
        return None
    columns = ["model", *(title for mean in means for title in (level_of(mean), f"{level_of(mean)}, 95%"))]
    notes = [" ".join(f"{level_of(mean).capitalize()}: {', '.join(mean.tasks)}." for mean in means)]
    if missing := [task.name for task in run.tasks() if all(task.name not in mean.tasks for mean in means)]:
        notes.append(f"Left out, as not run or with too few scores: {', '.join(missing)}.")
    notes += seed_notes(run.findings)
    title = "Mean scores on the test tasks, with 95% intervals"
    return Table("summary", title, columns, [Group(*group) for group in groups.items()], notes)


def means_over_seeds(run: Run) -> Table | None:
    means = run.findings.means
    seeded = dict.fromkeys(row for mean in means for row, score in mean.rows.items() if score.by_extra_seed)
    rows = [[Cell(row), *(spread_over_seeds(mean.rows.get(row)) for mean in means)] for row in seeded]
    title, columns = (
        "Mean scores ± their standard deviation over training seeds",
        ["model", *map(level_of, means)],
    )
    return Table("summary-seeds", title, columns, [Group("", rows)], [SEED_NOTE]) if rows else None


def _tests(run: Run, name: str, title: str, of_peers: bool) -> Iterator[Table]:
    """A table for each headline model. Only the first of ours goes without the model's name."""
    for number, ours in enumerate(run.headline_models(_rows(run))):
        rows = [
            [*cells(level_of(mean), rival), *difference_cells(gap)]
            for mean in means_on_tests(run.findings)
            if ours in mean.rows
            for rival, gap in mean.rows[ours].against.items()
            if of_peers == (run.family_of(rival) not in (THIS_RUN, run.family_of(ours)))
        ]
        if rows:
            own_name, heading = (
                f"{name}-{ours}" if number or run.records[ours].composition else name,
                f"The means of {ours} less those of {title}",
            )
            columns = ["tasks", "rival", *DIFFERENCE_COLUMNS]
            notes = [TEST_NOTE, *seed_notes(run.findings)]
            yield Table(own_name, heading, columns, [Group("", rows)], notes, text_columns=2)


def against_peers(run: Run) -> Iterator[Table]:
    return _tests(run, "peers", "each peer", of_peers=True)


def against_own_rows(run: Run) -> Iterator[Table]:
    return _tests(run, "summary-tests", "each other row", of_peers=False)


def encoding_cost(run: Run) -> Table | None:
    rows = [[Cell(name), figure(speed, ",.0f")] for name, speed in run.findings.encoding_speeds.items()]
    note = "Each distinct text of the sentence tasks, encoded in one call by a newly loaded model."
    columns = ["model", "sentences per CPU-second"]
    return Table("encoding-cost", "Encoding cost", columns, [Group("", rows)], [note]) if rows else None
