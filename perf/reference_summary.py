"""What the docs show of a reference run, beyond the tables that the run writes itself."""

import io
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from perf.workspaces import manifest_counts
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import read_findings
from phrasemill.evaluation.report.comparisons import TEST_NOTE
from phrasemill.evaluation.report.plots import draw_differences
from phrasemill.evaluation.report.published import PAPER, published_scores
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import Difference
from phrasemill.workspace import layout

TIMES = Path("times.json")
_OURS, _PEER_PREFIX = "tree-fct", layout.peer_name("")
_LEVELS = {"word-mean": "words", "phrase-mean": "phrases", "sentence-mean": "sentences"}
_HEADLINE_ROWS = (_OURS, f"{_OURS}+sif", "cphrase", "fct-lm")
_HEADLINE_TASKS = {"men": "word", "sick-r": "sentence", "msrvid": "sentence"}


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{seconds / 60:.1f} min"


def _run_table(workspace: Path) -> Table:
    if not (workspace / TIMES).exists():
        raise PhrasemillError(
            workspace, "its run was not timed", "run it with `python -m perf.reference run`"
        )
    times = json.loads((workspace / TIMES).read_bytes())
    documents, parsed, shards, vocabulary = (
        manifest_counts(workspace / folder)
        for folder in (layout.DOCUMENTS, layout.PARSED, layout.SHARDS, layout.VOCABULARY)
    )
    seconds, software = Counter[str](times["seconds"]), dict(times["machine"])
    rows = {
        "corpus": f"{documents['words']:,} words in {parsed['documents']:,} documents",
        "trained on": f"{shards['words']:,} tokens, with a vocabulary of {vocabulary['rows']:,}",
        "hardware": f"{software.pop('cores')} cores of {software.pop('processor')}",
        "software": ", ".join(f"{name} {version}" for name, version in software.items()),
        "time": f"{_duration(seconds.total())}, as the sum over {len(seconds)} stages",
        "slowest stages": ", ".join(f"{stage} {_duration(own)}" for stage, own in seconds.most_common(6)),
    }
    return Table("run", "", ["item", "value"], [Group("", [cells(*row) for row in rows.items()])], [], 2)


def _leads(workspace: Path) -> dict[str, dict[str, Difference]]:
    """By level, then by gensim's row."""
    return {
        _LEVELS[mean.name]: {
            rival.removeprefix(_PEER_PREFIX): gap
            for rival, gap in mean.rows[_OURS].against.items()
            if rival.startswith(_PEER_PREFIX)
        }
        for mean in read_findings(workspace / layout.SCORES).means
        if mean.name in _LEVELS
    }


def _leads_table(workspace: Path) -> Table:
    def cell(gap: Difference) -> Cell:
        return Cell(f"{gap.value:+.1f} ({span(gap.low, gap.high, '+.1f')})", strong=gap.significant)

    leads = _leads(workspace)
    rows = [[Cell(rival), *(cell(own[rival]) for own in leads.values())] for rival in leads["words"]]
    notes = [f"Significant differences are bold. {TEST_NOTE}"]
    return Table("leads", "", [f"{_OURS} less gensim's", *leads], [Group("", rows)], notes)


def _headline_table(workspace: Path) -> Table:
    """Each peer is shown at its best, as judged by the very means that are shown."""
    findings = read_findings(workspace / layout.SCORES)
    means = {_LEVELS[mean.name]: mean.rows for mean in findings.means if mean.name in _LEVELS}
    scores = means | {task.name: task.rows for task in findings.tasks if task.name in _HEADLINE_TASKS}

    def line(row: str) -> list[Cell]:
        return [Cell(row), *(figure(own[row].value) for own in scores.values())]

    def best(peer: str) -> str:
        rows = [row for row in means["words"] if row.partition("+")[0] == peer]
        return max(rows, key=lambda row: sum(own[row].value or 0 for own in means.values()))

    peers = [row for row in means["words"] if row.startswith(_PEER_PREFIX) and "+" not in row]
    yardsticks = [row for row, score in means["words"].items() if score.is_yardstick]
    paper = {
        task: published_scores(level)[PAPER]["C-PHRASE"][task] for task, level in _HEADLINE_TASKS.items()
    }
    published = cells("C-PHRASE, as published on 2.8B words", *(str(paper.get(name, "")) for name in scores))
    groups = [
        Group("", [line(row) for row in _HEADLINE_ROWS if row in means["words"]]),
        Group(
            "gensim on the same tokens, each with its best post-processing", [*map(line, map(best, peers))]
        ),
        Group("For scale, on other text", [*map(line, yardsticks), published]),
    ]
    return Table("headline", "", ["model", *scores], groups)


TABLES: dict[str, Callable[[Path], Table]] = {
    "run": _run_table,
    "leads": _leads_table,
    "headline": _headline_table,
}


def leads_plot(workspace: Path) -> str:
    leads = _leads(workspace)
    with matplotlib.rc_context({"svg.hashsalt": "phrasemill", "svg.fonttype": "none", "font.size": 9}):
        drawing = Figure((8, 3.4), layout="constrained")
        panels = drawing.subplots(1, len(leads), sharey=True, squeeze=False)[0]
        for axes, (level, gaps) in zip(panels, leads.items(), strict=True):
            draw_differences(gaps, "points ahead", axes)
            axes.set_title(level)
            axes.spines[["top", "right"]].set_visible(False)
        drawing.suptitle("Tree-FCT against gensim, with 95% intervals. Filled points are significant")
        drawing.savefig(stream := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()
