"""What spans, trees, learned weights, finishing and SIF each add to the means."""

from collections.abc import Sequence
from statistics import fmean

from phrasemill.evaluation.findings import Findings
from phrasemill.evaluation.report.comparisons import SIGNIFICANCE_NOTE
from phrasemill.evaluation.report.settings_table import differing_settings
from phrasemill.evaluation.report.summary_tables import level_of, means_on_tests
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Mean, model_of
from phrasemill.records.steps import CONFOUNDS, STEPS

_ONE_SEED = "With one seed, the range is the 95% interval, and a significant difference is bold."
_SEVERAL_SEEDS = (
    "With several seeds, a difference is their mean, and its range runs from the lowest seed's to the "
    "highest's. It is bold if every seed agrees in sign and the first seed's difference is significant."
)


def contribution_table(findings: Findings) -> Table | None:
    means, groups, counts, notes = means_on_tests(findings), [], set(), []
    for title, pairs in STEPS.items():
        lines = []
        for row, base in pairs:
            if compared := [mean for mean in means if row in mean.rows and base in mean.rows]:
                seeds = _shared_seeds(compared, row, base)
                gaps = (
                    cell
                    for mean in means
                    for cell in (_gap_cells(mean, row, base, seeds) if mean in compared else cells("", ""))
                )
                lines.append([*cells(row, base), figure(1 + len(seeds), "d"), *gaps])
                counts.add(len(seeds))
                notes += [differing_settings(findings, model_of(row), model_of(base)), CONFOUNDS.get(row, "")]
        groups += [Group(title, lines)] if lines else []
    if not groups:
        return None
    ranges = [_SEVERAL_SEEDS * any(counts), _ONE_SEED * (0 in counts), SIGNIFICANCE_NOTE]
    notes = [" ".join(filter(None, ranges)), *dict.fromkeys(filter(None, notes))]
    levels = (title for level in map(level_of, means) for title in (level, f"{level}, range"))
    title = "What each ingredient adds to the mean scores"
    return Table("contributions", title, ["model", "less", "seeds", *levels], groups, notes, text_columns=2)


def _shared_seeds(means: Sequence[Mean], *rows: str) -> list[int]:
    return sorted(set.intersection(*(set(mean.rows[row].by_extra_seed) for mean in means for row in rows)))


def _gap_cells(mean: Mean, row: str, base: str, extra_seeds: Sequence[int]) -> list[Cell]:
    ours, theirs = mean.rows[row], mean.rows[base]
    first = ours.against[base]
    gaps = [first.value, *(ours.by_extra_seed[seed] - theirs.by_extra_seed[seed] for seed in extra_seeds)]
    low, high = (min(gaps), max(gaps)) if extra_seeds else (first.low, first.high)
    is_clear = first.significant and (min(gaps) > 0 or max(gaps) < 0)
    return [figure(fmean(gaps), "+.1f", strong=is_clear), Cell(span(low, high, "+.1f"))]
