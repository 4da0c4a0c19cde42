"""`results/report.html`: one file, with no script and nothing to fetch."""

import base64
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

from phrasemill.evaluation.jobs.scores import BASELINES
from phrasemill.evaluation.report import comparisons
from phrasemill.evaluation.report.published import PAPER_WORDS
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.score_tables import row_names
from phrasemill.evaluation.report.sections import Section
from phrasemill.evaluation.report.tree_drawing import draw_tree
from phrasemill.records.models import VARIANTS

_TEMPLATE = Path(__file__).with_name("page.html")


def render_page(run: Run, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    names = [*row_names(run.findings.tasks), *run.curves, *(name for job in run.jobs for name in job.rows)]
    shown = {part for name in names for part in re.split(r"(?=\+)", name)}
    meanings = {name: record.description for name, record in run.records.items()} | VARIANTS | BASELINES
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        run=run,
        title=f"{'C-PHRASE and FCT' if run.has_ranked_models else ', '.join(run.curves)} on {run.corpus}",
        sections=sections,
        headline=comparisons.headline(run.tasks()) if run.has_ranked_models and run.findings.tasks else "",
        duels=comparisons.duels(run.tasks(), run.rivals),
        perplexity=" ".join(_perplexity_verdicts(run)),
        times_smaller=PAPER_WORDS / run.tokens if run.has_ranked_models and run.findings.tasks else 0,
        not_run=[task.name for task in run.findings.tasks if task.not_run],
        rows={name: meaning for name, meaning in meanings.items() if name in shown},
        tree=draw_tree(run.findings.example) if run.findings.example else None,
    )


def _perplexity_verdicts(run: Run) -> Iterator[str]:
    """Each row against its first rival in that table, or else against the word model that FCT starts from."""
    rows = run.perplexity.rows if run.perplexity else {}
    start = [name for name in rows if name in run.records and not run.records[name].has_perplexity]
    for name in (name for name in run.rivals if name in rows):
        for rival in [rival for rival in (*run.rivals[name], *start) if rival in rows][:1]:
            ours, theirs = rows[name].perplexity, rows[rival].perplexity
            yield (
                f"On held-out phrases, {name} has perplexity {ours:,.1f} and {rival} {theirs:,.1f} "
                f"({ours / theirs - 1:+.1%}; lower is better). This difference has no significance test."
            )
