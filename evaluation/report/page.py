"""`results/report.html`: one file, with no script and nothing to fetch."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from phrasemill.evaluation.report import comparisons
from phrasemill.evaluation.report.published import PAPER_WORDS
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.score_tables import row_names
from phrasemill.evaluation.report.sections import Section
from phrasemill.evaluation.report.tree_drawing import draw_tree

_TEMPLATE = Path(__file__).with_name("page.html")
_ROWS = {
    "skipgram": "Skip-gram; a text is the sum of its words.",
    "cbow": "C-BOW; a text is the sum of its words.",
    "cphrase": "C-PHRASE (Pham et al. 2015): every constituent of a parse predicts its context.",
    "tree-fct": "C-PHRASE with learned word weights, finished with output vectors and character n-grams.",
    "cphrase-random": "The control: C-PHRASE over random trees. The gap to cphrase is what syntax adds.",
    "fct-lm": "FCT (Yu and Dredze 2015), trained from skip-gram to predict a noun phrase's context.",
    "sum-lm": "FCT's baseline: the same extra pass, with one learned scale in place of features.",
    "fct-hs": "FCT trained with the hierarchical softmax in place of NCE.",
    "sum-hs": "FCT's baseline under the hierarchical softmax.",
    "gensim-skipgram": "gensim's skip-gram on the same tokens; a text is the sum of its words.",
    "gensim-cbow": "gensim's C-BOW on the same tokens, summed.",
    "gensim-fasttext": "gensim's fastText on the same tokens, summed. Unknown words get their n-grams' mean.",
    "minilm": "all-MiniLM-L6-v2, a transformer pretrained on far more text and on pairs. It is never ranked.",
    "+finished": "That model's vectors, finished as tree-fct's are.",
    "+sif": "SIF (Arora et al. 2017): that model's words weighted by rarity, less the common direction.",
    "pv-dbow": "A paragraph vector fitted to each sentence, against skip-gram's frozen output vectors.",
    "plf": "The practical lexical function model (Paperno et al. 2014): count vectors and matrices.",
}


def render_page(run: Run, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    shown = {part for name in row_names(run.findings.tasks) for part in re.split(r"(?=\+)", name)}
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        run=run,
        sections=sections,
        headline=comparisons.headline(run.tasks()),
        duels=comparisons.duels(run.tasks()),
        perplexity=_perplexity_verdict(run),
        times_smaller=PAPER_WORDS / run.tokens,
        not_run=[task.name for task in run.findings.tasks if task.not_run],
        rows={name: meaning for name, meaning in _ROWS.items() if name in shown},
        tree=draw_tree(run.findings.example) if run.findings.example else None,
    )


def _perplexity_verdict(run: Run) -> str:
    rows = run.perplexity.rows
    rival = "sum-lm" if "sum-lm" in rows else "skipgram"
    if not {"fct-lm", rival} <= rows.keys():
        return ""
    ours, theirs = rows["fct-lm"].perplexity, rows[rival].perplexity
    return (
        f"On held-out phrases, fct-lm has perplexity {ours:,.1f} and {rival} {theirs:,.1f} "
        f"({ours / theirs - 1:+.1%}; lower is better). This difference has no significance test."
    )
