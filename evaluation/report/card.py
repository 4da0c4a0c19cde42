"""A model's card: its corpus, scores and settings, in Markdown."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from phrasemill.datasets import catalogue
from phrasemill.evaluation.jobs.scores import JobScores
from phrasemill.evaluation.report.fct_tables import task_table
from phrasemill.evaluation.report.formats import as_markdown
from phrasemill.evaluation.report.job_tables import job_table
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure, span
from phrasemill.evaluation.scores import TaskScores
from phrasemill.evaluation.tuned.results import TaskResults
from phrasemill.model.folder import SavedModel
from phrasemill.model.inventory import Inventory
from phrasemill.model.kinds import KINDS

_CARD = """\
# {name}

English word and phrase vectors, trained with phrasemill: {words:,} words, {phrases:,} listed phrases,
{dimension} dimensions. {composition}{teacher}

```python
import phrasemill

model = phrasemill.load("{name}"{loading})  # this folder
model.encode(["any phrase", "seen or not"])
model.most_similar("any phrase")
```

Case is ignored, and a word outside the vocabulary {unknown}. The vectors reflect their corpus, with its
gaps and biases, and the corpus's licence may bear on their use.

{tables}"""


@dataclass(frozen=True)
class Corpus:
    sources: Sequence[str]
    counts: Mapping[str, int]
    settings: Mapping[str, object]  # of the stages before training


def model_card(
    saved: SavedModel,
    inventory: Inventory,
    corpus: Corpus,
    tasks: Sequence[TaskScores] | TaskResults,
    jobs: Sequence[JobScores],
) -> str:
    settings = [cells(key, value) for key, value in _flattened({**corpus.settings, **saved.info})]
    tables = [
        *(job_table(job, saved.name, {saved.name: "This model"}.get) for job in jobs),
        _corpus_table(corpus),
        task_table(tasks) if isinstance(tasks, TaskResults) else _score_table(saved.name, tasks),
        Table("settings", "Settings", ["key", "value"], [Group("", settings)], text_columns=2),
    ]
    return _CARD.format(
        name=saved.name,
        words=len(saved.vocabulary),
        phrases=len(inventory),
        dimension=saved.tensors["input"].shape[1],
        unknown=KINDS[saved.kind].unknown_word(saved.tensors),
        teacher=_teacher(saved.info),
        loading=KINDS[saved.kind].loading(saved.info),
        composition=KINDS[saved.kind].description,
        tables="\n".join(as_markdown(table) for table in tables if any(group.rows for group in table.groups)),
    )


def _teacher(info: Mapping[str, Any]) -> str:
    if "teacher" not in info:
        return ""
    if not (teacher := info["teacher"]):
        if not any(info["trained_on"].values()):
            return "\n\nWith no teacher and no running text, its rows are random and compare spelling alone."
        return "\n\nIt had no teacher, and learnt from its corpus alone."
    return (
        f"\n\nIts teacher was `{teacher['name'].replace('`', '')}` ({teacher['identity'][:12]}).\n"
        "That learnt from other text, so this model cannot be ranked against those that were trained on\n"
        "this corpus alone. The teacher's licence may bear on this model's use."
    )


def _corpus_table(corpus: Corpus) -> Table:
    rows = [[Cell(name), figure(count, ",d")] for name, count in corpus.counts.items()]
    notes = [f"Sources: {', '.join(map(_without_location, corpus.sources))}"]
    if "catalogue:quick-start" in corpus.sources:
        texts = (entry for name, entry in catalogue.entries().items() if name.startswith("quick-start/"))
        notes += [f"{entry.credit} ({entry.licence})." for entry in texts]
    return Table("corpus", "Corpus", ["item", "count"], [Group("", rows)], notes)


def _score_table(name: str, tasks: Sequence[TaskScores]) -> Table:
    rows, policies = [], {}
    notes = ["Scores are × 100. Coverage is the number of items in which every word is known."]
    for task in tasks:
        if task.not_run:
            notes.append(f"{task.name} was not run.")
        elif score := task.rows.get(name):
            interval = span(*score.interval) if score.interval else ""
            results = [
                figure(score.value),
                *cells(interval, f"{score.covered}/{task.items}", task.policy.label),
            ]
            policies[task.policy.label] = task.policy.meaning
            rows.append([*cells(task.name, task.title, task.split, task.measure), *results])
    columns = ["task", "benchmark", "split", "measure", "score", "95% interval", "coverage", "if unknown"]
    notes += [f"{label}: {meaning}" for label, meaning in policies.items()]
    return Table("scores", "Scores", columns, [Group("", rows)], notes, text_columns=4)


def _flattened(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _without_location(value) if isinstance(value, str) else json.dumps(value)


def _without_location(source: str) -> str:
    """A card travels with its model, so it names no folder, host, password or signed query."""
    if "://" in source:
        source = re.sub(r"^.*?://[^/]*|[?#].*", "", source) or "a web address"
    return re.split(r"[/\\]", source.rstrip("/\\"))[-1]
