"""The `supervised` and `tune` stages: every listed row, trained and scored on one task."""

import json
from typing import Any

from phrasemill.evaluation.tuned.inputs import MODELS
from phrasemill.evaluation.tuned.results import MODEL_FOLDER, TaskResults, write_results
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.training.supervised.pairs import open_pairs
from phrasemill.training.supervised.setup import Setup
from phrasemill.workspace import layout


def run(name: str, **settings: Any) -> None:
    stored, folder = open_pairs(layout.PAIRS / name), layout.SUPERVISED / name
    title = TUNED_TASKS[name].title if name in TUNED_TASKS else f"Your pairs: {name}"
    results = TaskResults(name=name, title=title, not_run=stored.manifest.details.get("not_run"))
    if not results.not_run:
        # PyTorch takes seconds to load, which a task that was not reached need not wait for.
        from phrasemill.evaluation.tuned.running import run_rows

        setup = Setup(models=json.loads(MODELS.read_bytes()), **settings)
        results = run_rows(results, stored, setup, folder / MODEL_FOLDER)
    write_results(folder, results)
