"""What the docs show of a reference run, beyond the tables that the run writes itself."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from perf.workspaces import manifest_counts
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, read_findings
from phrasemill.evaluation.report.comparisons import TEST_NOTE
from phrasemill.evaluation.report.settings_table import settings_table
from phrasemill.evaluation.report.summary_tables import seed_notes
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Difference, Score, model_of
from phrasemill.records.models import FINISHED, SIF
from phrasemill.workspace import layout

TIMES = Path("times.json")
_OURS = "tree-fct"
_LEVELS = {"word-mean": "words", "phrase-mean": "phrases", "sentence-mean": "sentences"}
_HEADLINE = {
    "": (_OURS, "cphrase", "fct-lm", "gensim-skipgram", "gensim-fasttext"),
    "Taught by other text too": ("domain", "minilm"),
}


def _times(workspace: Path) -> dict[str, Any]:
    if not (workspace / TIMES).exists():
        raise PhrasemillError(
            workspace, "its run was not timed", "run it with `python -m perf.reference run`"
        )
    return dict(json.loads((workspace / TIMES).read_bytes()))


def _minutes(seconds: float) -> Cell:
    return figure(seconds / 60)


def _run_table(workspace: Path) -> Table:
    times = _times(workspace)
    documents, parsed, shards, vocabulary = (
        manifest_counts(workspace / folder)
        for folder in (layout.DOCUMENTS, layout.PARSED, layout.SHARDS, layout.VOCABULARY)
    )
    minutes, software = round(sum(times["seconds"].values()) / 60), dict(times["machine"])
    rows = {
        "corpus": f"{documents['words']:,} words in {parsed['documents']:,} documents",
        "trained on": f"{shards['words']:,} tokens, with a vocabulary of {vocabulary['rows']:,}",
        "hardware": f"{software.pop('cores')} cores of {software.pop('processor')}",
        "software": ", ".join(f"{name} {version}" for name, version in software.items()),
        "CPU time": f"{minutes // 60} h {minutes % 60} min, in {len(times['seconds'])} stages",
    }
    return Table("run", "", ["item", "value"], [Group("", [cells(*row) for row in rows.items()])], [], 2)


def _costs_table(workspace: Path) -> Table:
    """A repeated stage is one line, and those of under a minute share the last."""
    seconds, runs, rest = defaultdict[str, float](float), Counter[str](), "the others"
    for job, own in _times(workspace)["seconds"].items():
        seconds[stage := job.partition("@")[0]] += own
        runs[stage] += 1
    for stage in [stage for stage, own in seconds.items() if own < 60]:
        seconds[rest] += seconds.pop(stage)
        runs[rest] += runs.pop(stage)
    stages = sorted(seconds, key=lambda stage: (stage == rest, -seconds[stage]))
    rows = [[Cell(stage), figure(runs[stage], "d"), _minutes(seconds[stage])] for stage in stages]
    return Table("costs", "", ["stage", "runs", "CPU minutes"], [Group("", rows)])


def _effort_table(workspace: Path) -> Table:
    if not (table := settings_table(read_findings(workspace / layout.SCORES))):
        raise PhrasemillError(workspace, "its scores name no trained model", "run it again")
    seconds = {}
    for job, own in _times(workspace)["seconds"].items():
        stage, _, item = job.partition("@")
        if stage.startswith("train"):
            seconds[layout.peer_name(item) if stage == "train-peer" else item] = own
    rows = [[*row, _minutes(seconds[row[0].text])] for row in table.rows]
    note = "CPU time is that of the model's own stage, for one seed, with start-up and saving."
    columns = [*table.columns, "CPU minutes"]
    return replace(table, columns=columns, groups=[Group("", rows)], notes=[*table.notes, note])


def _means(findings: Findings) -> dict[str, dict[str, Score]]:
    return {_LEVELS[mean.name]: dict(mean.rows) for mean in findings.means if mean.name in _LEVELS}


def _leads_table(workspace: Path) -> Table:
    """Like with like: both rows are finished, and both have SIF or neither has."""

    def cell(gap: Difference) -> Cell:
        return Cell(f"{gap.value:+.1f} ({span(gap.low, gap.high, '+.1f')})", strong=gap.significant)

    findings = read_findings(workspace / layout.SCORES)
    means, groups = _means(findings), []
    for suffix in ("", SIF):
        rivals = [row for row in means["words"] if row.endswith(FINISHED + suffix)]
        rows = [
            [Cell(rival), *(cell(own[_OURS + suffix].against[rival]) for own in means.values())]
            for rival in rivals
        ]
        groups.append(Group(f"{_OURS}{suffix}, less", rows))
    notes = [f"Significant differences are bold. {TEST_NOTE}", *seed_notes(findings)]
    return Table("leads", "", ["", *means], groups, notes)


def _headline_table(workspace: Path) -> Table:
    """Each model is shown in the variant that is best on the development tasks."""
    findings = read_findings(workspace / layout.SCORES)
    means = _means(findings)
    [development] = (mean.rows for mean in findings.means if mean.name == "dev-mean")

    def line(model: str) -> list[Cell]:
        variants = (row for row in development if model_of(row) == model)
        best = max(variants, key=lambda row: development[row].value or 0)
        return [Cell(best), *(figure(own[best].value) for own in means.values())]

    groups = [
        Group(title, [line(model) for model in models if model in development])
        for title, models in _HEADLINE.items()
    ]
    return Table("headline", "", ["model", *means], groups)


TABLES: dict[str, Callable[[Path], Table]] = {
    "run": _run_table,
    "costs": _costs_table,
    "effort": _effort_table,
    "leads": _leads_table,
    "headline": _headline_table,
}
